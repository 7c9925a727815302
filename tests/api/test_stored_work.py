"""Results are given up only for bytes that are written, and never in silence."""

import contextlib
import re
import resource
import shutil
import sqlite3
import subprocess

import numpy as np
import pytest

from faults import Faults
from harness import FAULTY_PROGRAM, ROOT, wait_until
from jobs import (ENDLESS, RUNNERS, SMALL, counts_of_size, finish, id_of, npy_of, refusal_to_serve,
                  result_of, start_of, state_of, stored_files, submit)

pytestmark = pytest.mark.threads


def store_three(daemon, kilobytes):
    jobs = [submit(daemon, **counts_of_size(kilobytes)) for _ in range(3)]
    return {job: result_of(daemon, job).body for job in jobs}


def assert_kept(daemon, stored):
    for job, body in stored.items():
        assert daemon.get(f"{job}/result").ok().body == body


def start_endless(daemon, kilobytes):
    """A job that has reserved this much, and writes no more than its head."""
    job = submit(daemon, **counts_of_size(kilobytes) | ENDLESS | dict(width=128, height=kilobytes))
    wait_until(lambda: f"partial/{id_of(job)}" in stored_files(daemon))
    return job


def test_a_job_too_large_for_the_free_space_is_refused(small_disk, start_daemon):
    daemon = start_daemon(state_dir=small_disk, max_disk="1900K")
    stored = store_three(daemon, 150)
    (small_disk / "ballast").write_bytes(bytes(900 * 1024))
    assert "disk is full" in daemon.post("/v1/jobs/render", **counts_of_size(1700)).problem(503)
    assert_kept(daemon, stored)


def test_a_job_larger_than_any_disk_is_refused(start_daemon):
    daemon = start_daemon(max_disk="100000T", max_result="100000T")
    refused = daemon.post("/v1/jobs/distance", a="random:20000000x1")
    assert "disk is full" in refused.problem(422)


def test_a_job_that_fits_once_room_is_made_runs(small_disk, start_daemon):
    daemon = start_daemon(state_dir=small_disk, max_disk="1400K")
    store_three(daemon, 400)
    assert result_of(daemon, submit(daemon, **counts_of_size(1200))).array().shape == (1200, 128)


def test_a_job_past_the_limit_on_file_size_evicts_nothing(start_daemon):
    daemon = start_daemon(max_disk="2M")
    stored = store_three(daemon, 600)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (2 ** 20, 2 ** 20))
    assert "disk is full" in finish(daemon, submit(daemon, **counts_of_size(1800)))["error"]
    assert_kept(daemon, stored)


def test_room_is_made_only_for_what_is_written(start_daemon):
    daemon = start_daemon(max_disk="1M")
    stored = store_three(daemon, 300)
    daemon.post(f"{start_endless(daemon, 900)}/cancel").ok()
    assert_kept(daemon, stored)


def test_a_small_job_passes_those_that_wait_for_disk(start_daemon):
    daemon = start_daemon(max_disk="1M")
    holder = start_endless(daemon, 700)
    waiters = [submit(daemon, **counts_of_size(400)) for _ in range(RUNNERS + 1)]
    assert daemon.get(waiters[0], wait=0.3).json()["state"] in ("queued", "running")
    result_of(daemon, submit(daemon, width=8, height=8))
    assert daemon.post(f"{waiters.pop()}/cancel").json()["state"] == "cancelled"
    daemon.post(f"{holder}/cancel")
    wait_until(lambda: all(f"job {id_of(job)} (render) done" in daemon.log() for job in waiters))


def block(daemon):
    return [submit(daemon, **ENDLESS) for _ in range(RUNNERS)]


def unblock(daemon, blockers):
    for job in blockers:
        daemon.post(f"{job}/cancel").ok()


def put(daemon, name, kilobytes):
    return daemon.request("PUT", f"/v1/matrices/{name}", a=f"random:{kilobytes}x256")


def test_a_job_is_refused_if_its_inputs_leave_no_order_in_which_all_fit(start_daemon):
    daemon = start_daemon(max_disk="1M")
    blockers = block(daemon)
    points = npy_of(np.zeros((250, 180)))
    first = submit(daemon, "distance", points)
    assert "has not ended" in daemon.post("/v1/jobs/distance", points).problem(503)
    can_go_first = submit(daemon, "distance", points, k=1)
    unblock(daemon, blockers)
    wait_until(lambda: all(f"{id_of(job)} (distance) done" in daemon.log()
                           for job in (first, can_go_first)))


def test_a_matrix_is_refused_the_room_that_a_queued_job_needs(start_daemon):
    daemon = start_daemon(max_disk="1M")
    put(daemon, "m", 300).ok()
    blockers = block(daemon)
    job = submit(daemon, "matmul", a="stored:m", b="random:256x400")
    daemon.stop()
    daemon = start_daemon(daemon.folder, max_disk="1M")
    for name in "m", "other":
        assert "has not ended" in put(daemon, name, 300).problem(503)
    put(daemon, "small", 100).ok()
    unblock(daemon, blockers)
    assert result_of(daemon, job).array().shape == (300, 400)
    put(daemon, "m", 300).ok()


def test_a_result_of_unknown_size_waits_for_the_room_that_a_later_matrix_took(start_daemon):
    daemon = start_daemon(max_disk="1M")
    blockers = block(daemon)
    job = submit(daemon, "distance", a="random:240x2", format="csv")
    put(daemon, "m", 700).ok()
    unblock(daemon, blockers)
    wait_until(lambda: f"{id_of(job)} waits for" in daemon.log())
    result_of(daemon, submit(daemon, **SMALL))
    daemon.request("DELETE", "/v1/matrices/m").ok()
    assert result_of(daemon, job).body.count(b"\n") == 240


def test_a_job_waits_for_the_room_that_another_program_took(small_disk, start_daemon):
    daemon = start_daemon(state_dir=small_disk)
    blockers = block(daemon)
    job = submit(daemon, **counts_of_size(1000))
    (small_disk / "ballast").write_bytes(bytes(1000 * 1024))
    unblock(daemon, blockers)
    wait_until(lambda: f"{id_of(job)} waits for" in daemon.log())
    (small_disk / "ballast").unlink()
    result_of(daemon, job)


def test_a_save_that_ends_early_evicts_only_for_what_it_wrote(start_daemon):
    daemon = start_daemon(max_disk="4M")
    stored = store_three(daemon, 900)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (2 ** 19, 2 ** 19))
    assert "cannot save the matrix" in put(daemon, "m", 3500).problem(503)
    refused = daemon.post("/v1/jobs/distance", npy_of(np.zeros((2, 200000))))
    assert "cannot save the inputs" in refused.problem(503)
    assert_kept(daemon, stored)


def fill(disk):
    with (disk / "ballast").open("ab", buffering=0) as ballast, pytest.raises(OSError):
        while True:
            ballast.write(bytes(4096))


def test_a_job_waits_if_the_disk_is_filled_under_it(small_disk, start_daemon):
    daemon = start_daemon(state_dir=small_disk, program=FAULTY_PROGRAM, devices="slow:100")
    job = submit(daemon, "movie", seconds=10, span=1, cycle=9, **SMALL)
    wait_until(lambda: any((small_disk / "partial").iterdir()))
    fill(small_disk)
    wait_until(lambda: f"{id_of(job)} waits for" in daemon.log())
    assert state_of(daemon, job) == "queued"
    (small_disk / "ballast").unlink()
    start_of(daemon, job)


@pytest.mark.parametrize("full_at_start, kilobytes", [(False, 1), (True, 500)])
def test_a_matrix_is_deleted_from_a_full_disk(small_disk, start_daemon, full_at_start, kilobytes):
    daemon = start_daemon(state_dir=small_disk)
    put(daemon, "m", kilobytes).ok()
    daemon.stop()
    if full_at_start:
        fill(small_disk)
    daemon = start_daemon(state_dir=small_disk)
    daemon.get("/v1/distance", a="random:1x256", b="stored:m").ok()
    fill(small_disk)
    # The request lets go of the matrix just after its last byte.
    wait_until(lambda: daemon.request("DELETE", "/v1/matrices/m").status == 204)
    wait_until(lambda: shutil.disk_usage(small_disk).free >= kilobytes * 1024 * 0.9)
    daemon.get("/v1/matrices/m").problem(404)


def test_inputs_that_are_saved_in_slices_are_whole(daemon):
    a = np.random.default_rng(1).random((1100, 1000))
    accepted = daemon.post_files("/v1/jobs/saxpy", {"a": npy_of(a), "b": npy_of(-a)}, alpha=2).ok()
    assert np.array_equal(np.abs(result_of(daemon, accepted.headers["Location"]).array()), a)


def test_cancel_stops_the_work_while_the_database_cannot_be_written(start_daemon, tmp_path):
    faults = Faults(tmp_path / "faults")
    daemon = start_daemon(program=FAULTY_PROGRAM, env=faults.env)
    jobs = [submit(daemon, **ENDLESS) for _ in range(RUNNERS + 1)]
    for job in jobs[:RUNNERS]:
        start_of(daemon, job)
    wait_until(lambda: len(stored_files(daemon)) == RUNNERS)
    faults.writes.fail_from_now()
    for job in jobs[::-1]:
        assert daemon.post(f"{job}/cancel").ok().json()["state"] == "cancelled"
    wait_until(lambda: not stored_files(daemon))
    assert {state_of(daemon, job) for job in jobs} == {"cancelled"}
    assert "(render) cancelled" not in daemon.log()

    faults.writes.disarm()
    wait_until(lambda: daemon.log().count("(render) cancelled") == len(jobs))
    daemon.kill()
    daemon = start_daemon(daemon.folder)
    assert {state_of(daemon, job) for job in jobs} == {"cancelled"}


@pytest.mark.parametrize("loss", ["missing", "empty", "no tables"])
def test_results_with_no_database_stop_the_start(start_daemon, loss):
    daemon = start_daemon()
    stored = store_three(daemon, 1)
    daemon.stop()
    path = daemon.folder / "state/jobs.db"
    database = path.read_bytes()
    path.unlink()
    if loss != "missing":
        with contextlib.closing(sqlite3.connect(path)) as blank:
            blank.execute("VACUUM" if loss == "no tables" else "SELECT 1")
    for _ in range(2):
        assert "move results/" in refusal_to_serve(path.parent)
    path.write_bytes(database)
    assert_kept(start_daemon(daemon.folder), stored)


def test_results_newer_than_the_database_are_kept(start_daemon, tmp_path):
    daemon = start_daemon()
    daemon.stop()
    state = daemon.folder / "state"
    shutil.copy(state / "jobs.db", tmp_path / "backup")
    daemon = start_daemon(daemon.folder)
    stored = store_three(daemon, 1)
    daemon.stop()
    shutil.copy(tmp_path / "backup", state / "jobs.db")
    daemon = start_daemon(daemon.folder)
    for job, body in stored.items():
        assert (state / f"{id_of(job)}.orphan").read_bytes() == body
        assert f"{id_of(job)}.orphan" in daemon.log()


def start_damaged(start_daemon, name):
    """A daemon whose table or index has lost its first page, and the results that it has."""
    daemon = start_daemon()
    stored = store_three(daemon, 1)
    submit(daemon, **ENDLESS)
    daemon.stop()
    path = daemon.folder / "state/jobs.db"
    with contextlib.closing(sqlite3.connect(path)) as database:
        page, size = database.execute("SELECT rootpage, page_size FROM sqlite_master,"
                                      " pragma_page_size WHERE name = ?", [name]).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    return start_daemon(daemon.folder), stored


@pytest.mark.parametrize("name", ["live_jobs", "ended_jobs", "args"])
def test_a_zeroed_page_is_reported(start_daemon, name):
    daemon, stored = start_damaged(start_daemon, name)
    assert "database is damaged" in daemon.log()
    assert "database is damaged" in daemon.get("/readyz").problem(503)
    assert "database is damaged" in daemon.post("/v1/jobs/render", **SMALL).problem(503)
    assert_kept(daemon, stored)


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="sqlite3 is not installed")
def test_the_repair_in_the_manual(start_daemon):
    daemon, stored = start_damaged(start_daemon, "live_jobs")
    daemon.stop()
    script = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/jobs.md").read_text(), re.S)[-1]
    subprocess.run(["sh", "-ec", script], cwd=daemon.folder / "state", check=True)
    daemon = start_daemon(daemon.folder)
    daemon.get("/readyz").ok()
    assert_kept(daemon, stored)
    result_of(daemon, submit(daemon, **SMALL))
