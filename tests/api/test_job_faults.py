"""Jobs on devices and disks that fail."""

import re
import resource

import numpy as np
import pytest

import usage
from faults import FOR_GOOD, Faults
from harness import FAULTY_PROGRAM, ONE_DEVICE, wait_until
from jobs import (ENDLESS, RUNNERS, SMALL, all_jobs, counts_of_size, finish, id_of, npy_of,
                  result_of, start_of, state_of, stored_files, submit)

pytestmark = pytest.mark.threads

MANY_PIECES = {"width": 300, "height": 3000, "iterations": 300, "format": "npy"}


@pytest.fixture
def start_faulty(start_daemon):
    return lambda folder=None, **settings: start_daemon(folder, program=FAULTY_PROGRAM, **settings)


def spoil(daemon):
    """Waits for the exit that a device forces."""
    assert daemon.process.wait(60) == 1, daemon.log()


def leave_queued(start_faulty, *renders):
    """A folder and its live jobs. A daemon that one spoils may leave before it replies."""
    daemon = start_faulty(devices="hung:1")
    jobs = [submit(daemon, **params) for params in renders]
    daemon.kill()
    return daemon.folder, jobs


@pytest.mark.parametrize("fault", ["failing:1", "oom:1"])
def test_another_device_takes_over(start_faulty, daemon, fault):
    faulty = start_faulty(devices=f"{fault},slow:2")
    expected = daemon.get("/v1/render", **MANY_PIECES).ok().body

    def a_job_meets_the_fault():
        """A worker that wakes late can miss a whole job."""
        assert result_of(faulty, submit(faulty, **MANY_PIECES)).body == expected
        return faulty.get("/v1/devices").json()["devices"][0]["failures"] > 0

    wait_until(a_job_meets_the_fault)


def test_losing_the_last_device_fails_the_running_job(start_faulty):
    daemon = start_faulty(devices="failing:20")
    job = submit(daemon, **ENDLESS)
    assert "failing" in finish(daemon, job)["error"]
    assert "no device" in daemon.post("/v1/jobs/render", **SMALL).problem(503)


@pytest.mark.parametrize("fault", ["sticky:20", "hung:20"])
def test_a_job_runs_again_after_a_device_spoils_the_process(start_faulty, daemon, fault):
    folder, (job, _) = leave_queued(start_faulty, MANY_PIECES, ENDLESS)
    spoil(start_faulty(folder, devices=fault, hang_seconds=3, drain_seconds=0))
    faulty = start_faulty(folder, devices=ONE_DEVICE)
    assert result_of(faulty, job).body == daemon.get("/v1/render", **MANY_PIECES).ok().body


def test_a_job_that_was_running_at_three_spoiled_exits_is_failed(start_faulty):
    daemon = start_faulty()
    job = submit(daemon, **ENDLESS)
    for _ in range(3):
        start_of(daemon, job)
        daemon.stop()
        spoil(start_faulty(daemon.folder, devices="sticky:1", drain_seconds=0))
        daemon = start_faulty(daemon.folder)
    assert "restart 3 times" in daemon.get(f"{job}/result").problem(410)
    result_of(daemon, submit(daemon, **SMALL))


def test_a_suspect_job_runs_alone(start_faulty):
    folder, (suspect,) = leave_queued(start_faulty, ENDLESS)
    spoil(start_faulty(folder, devices="sticky:1", drain_seconds=0))
    daemon = start_faulty(folder)
    start_of(daemon, suspect)
    bystander = submit(daemon, **SMALL)
    assert daemon.get(bystander, wait=0.3).json()["state"] == "queued"
    daemon.post(f"{suspect}/cancel")
    result_of(daemon, bystander)


def test_a_limit_on_file_size_fails_one_job(start_daemon):
    daemon = start_daemon()
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (2 ** 20, 2 ** 20))
    assert "disk is full" in finish(daemon, submit(daemon, **counts_of_size(2000)))["error"]
    refused = daemon.post("/v1/jobs/distance", npy_of(np.zeros((2, 10 ** 5))))
    assert "disk is full" in refused.problem(503)
    fits = submit(daemon, **counts_of_size(500))
    result_of(daemon, fits)
    assert stored_files(daemon) == {f"results/{id_of(fits)}"}


def test_a_full_disk_fails_one_job_and_nothing_else(small_disk, start_daemon):
    daemon = start_daemon(state_dir=small_disk)
    descriptors = usage.descriptors(daemon.process)
    kept = submit(daemon, **counts_of_size(100))
    whole = result_of(daemon, kept).body
    assert "disk is full" in daemon.post("/v1/jobs/render", **counts_of_size(4000)).problem(422)
    # Nothing starts until all are accepted, which takes room on the disk too.
    blockers = [submit(daemon, **ENDLESS) for _ in range(RUNNERS)]
    growing = submit(daemon, "distance", a="random:600x2", format="csv")
    bystanders = [submit(daemon, **SMALL) for _ in range(3)]
    for job in blockers:
        daemon.post(f"{job}/cancel").ok()
    assert "disk is full" in finish(daemon, growing)["error"]
    for job in bystanders:
        result_of(daemon, job)

    wait_until(lambda: not any((small_disk / "partial").iterdir()))
    with (small_disk / "ballast").open("wb", buffering=0) as ballast, pytest.raises(OSError):
        while True:
            ballast.write(bytes(4096))
    assert "disk is full" in daemon.post("/v1/jobs/distance", b"1,2\n3,4\n").problem(503)
    daemon.get("/v1/render", **SMALL).ok()
    assert daemon.get(f"{kept}/result").ok().body == whole
    # A file that is still open would give no room back.
    wait_until(lambda: usage.descriptors(daemon.process) <= descriptors)
    daemon.request("DELETE", kept).ok()
    result_of(daemon, submit(daemon, **SMALL))


@pytest.mark.parametrize("calls", [1, FOR_GOOD], ids=["once", "for good"])
def test_each_write_of_a_job_fails_in_turn(start_faulty, tmp_path, calls):
    """A job is refused, right, or failed in words; and a crash afterwards changes none of that."""
    faults = Faults(tmp_path / "faults")
    daemon = start_faulty(env=faults.env)
    accepted = []
    for _ in faults.writes.each_in_turn(calls):
        reply = daemon.post("/v1/jobs/distance", b"0,0\n3,4\n", format="json")
        if reply.status == 202:
            accepted.append(reply.headers["Location"])
            wait_until(lambda: faults.writes.has_sprung() or
                       state_of(daemon, accepted[-1]) == "done")
            daemon.get(accepted[-1], wait=0.1).ok()
        else:
            assert re.search("full|space", reply.problem(503))
        faults.writes.disarm()
        for job in accepted[-1:]:
            finish(daemon, job)
    assert len(accepted) > 5

    daemon.kill()
    daemon = start_faulty(daemon.folder)
    assert [each["id"] for each in all_jobs(daemon)] == list(map(id_of, accepted))[::-1]
    done = [job for job in accepted if finish(daemon, job)["state"] == "done"]
    for job in accepted:
        if job in done:
            assert result_of(daemon, job).json() == [[0, 5], [5, 0]]
        else:
            assert "disk is full" in finish(daemon, job)["error"]
    assert done and stored_files(daemon) == {f"results/{id_of(job)}" for job in done}
