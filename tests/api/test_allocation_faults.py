"""Each allocation that a request makes fails in turn. Under the sanitizers this also finds what
the paths of failure leak."""

import http.client
import os

import pytest

import usage
from faults import FOR_GOOD, Faults
from harness import FAULTY_PROGRAM, run, wait_until
from jobs import finish, result_of, stored_files
from workload import PAGES, STATUS_PAGES, content_of, operations

OPERATIONS = dict(operations())
once_or_for_good = pytest.mark.parametrize("calls", [1, FOR_GOOD], ids=["once", "for good"])


@pytest.fixture
def faults(tmp_path):
    return Faults(tmp_path / "faults")


@pytest.fixture
def faulty(start_daemon, faults):
    daemon = start_daemon(program=FAULTY_PROGRAM, env=faults.env)
    descriptors = usage.descriptors(daemon.process)
    yield daemon
    assert daemon.process.poll() is None, daemon.log()[-4000:]
    assert {each["state"] for each in daemon.get("/v1/devices").json()["devices"]} == {"ready"}
    wait_until(lambda: usage.descriptors(daemon.process) <= descriptors)


def attempt(daemon, send):
    """The reply if it is a success. A failure must say that it may pass, or cut the connection."""
    try:
        reply = send()
    except (ConnectionError, http.client.IncompleteRead):
        assert daemon.process.poll() is None, daemon.log()[-4000:]
        return None
    assert reply.status in (200, 202, 503), reply.body
    return reply if reply.status != 503 else None


def sweep(daemon, faults, calls, send):
    expected = content_of(send())
    for _ in faults.allocations.each_in_turn(calls):
        reply = attempt(daemon, send)
        assert not reply or content_of(reply) == expected
    assert content_of(send()) == expected


@once_or_for_good
@pytest.mark.parametrize("query", OPERATIONS)
def test_an_operation_is_right_or_refused(faulty, faults, query, calls):
    sweep(faulty, faults, calls, lambda: faulty.post(f"/v1/{query}", OPERATIONS[query]))


@once_or_for_good
def test_each_kind_of_body_is_read_or_refused(faulty, faults, calls):
    sweep(faulty, faults, calls, lambda: faulty.post_json("/v1/distance", {"a": [[0, 0], [3, 4]]}))
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    sweep(faulty, faults, calls, lambda: faulty.post("/v1/distance", b"a=random:2x2", headers=form))
    files = {"location": b"Re: -1.5\r\nIm: 0\r\nZoom: 1E20\r\nIterations: 900\r\n"}
    sweep(faulty, faults, calls, lambda: faulty.post_files("/v1/location", files))


@once_or_for_good
def test_pages_are_right_or_refused(faulty, faults, calls):
    for path in PAGES:
        sweep(faulty, faults, calls, lambda: faulty.get(path))
    for path in STATUS_PAGES:
        for _ in faults.allocations.each_in_turn(calls):
            attempt(faulty, lambda: faulty.get(path))
        faulty.get(path).ok()


def test_an_accepted_job_outlasts_a_lack_of_memory(faulty, faults):
    jobs = []
    for _ in faults.allocations.each_in_turn():
        reply = attempt(faulty, lambda: faulty.post("/v1/jobs/distance?format=json", b"0,0\n3,4\n"))
        if reply:
            jobs.append(reply.headers["Location"])
            attempt(faulty, lambda: faulty.get(f"{jobs[-1]}/result", wait=50))
    for job in jobs:
        assert result_of(faulty, job).json() == [[0, 5], [5, 0]]
    for each in faulty.get("/v1/jobs", limit=1000).json()["jobs"]:
        finish(faulty, f"/v1/jobs/{each['id']}")
        faulty.request("DELETE", f"/v1/jobs/{each['id']}").ok()
    assert not stored_files(faulty)


@once_or_for_good
@pytest.mark.parametrize("trap", ["allocations", "writes"])
def test_a_matrix_is_replaced_or_left_as_it_was(faulty, faults, trap, calls):
    def put(value):
        return faulty.request("PUT", "/v1/matrices/m", f"x,y\n{value},0\n".encode())

    def use():
        return faulty.post("/v1/distance?b=stored:m&metric=dot", b"y,x\n0,1\n")

    put(0).ok()
    held = 0
    for passing in getattr(faults, trap).each_in_turn(calls):
        accepted = attempt(faulty, lambda: put(passing + 1))
        attempt(faulty, use)
        getattr(faults, trap).disarm()
        # With no memory for the reply, a client cannot tell that it was stored.
        allowed = {passing + 1} if accepted else {held} if trap == "writes" else {held, passing + 1}
        held = faulty.get("/v1/matrices/m").array()[0, 0]
        assert held in allowed and use().array() == held
    faulty.request("DELETE", "/v1/matrices/m").ok()
    wait_until(lambda: not stored_files(faulty))


@pytest.mark.parametrize("trap", ["allocations", "writes"])
def test_a_command_leaves_a_whole_file_or_the_old_one(tmp_path, faults, trap):
    folder = tmp_path / "out"
    folder.mkdir()
    output = folder / "counts.npy"

    def render():
        output.write_bytes(b"old")
        return run("render", "width=40", "height=30", "--devices=cpu", "-o", output,
                   program=FAULTY_PROGRAM, env=os.environ | faults.env)

    assert render().returncode == 0
    expected = output.read_bytes()
    for _ in getattr(faults, trap).each_in_turn():
        done = render()
        assert (done.returncode, output.read_bytes()) in [(0, expected), (1, b"old")], done.stderr
        assert done.returncode == 0 or done.stderr
        assert list(folder.iterdir()) == [output]
