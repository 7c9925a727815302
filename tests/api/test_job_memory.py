"""A job waits for memory that others hold, and one that could never fit is refused."""

import pytest

from harness import wait_until
from jobs import id_of, result_of, submit
from wire import Wire, await_log, head, metrics

INPUT = dict(a="random:1x256", b="random:8000x256", k=1)


@pytest.fixture
def tight(start_daemon):
    return start_daemon(max_memory="16M", drain_seconds=0, devices="cpu")


def hold_memory(daemon, mebibytes):
    """A request that keeps an input of this size, and has 10¹¹ pairs or more to compare."""
    target = f"/v1/distance?a=random:{mebibytes * 2 ** 17}x2&k=1&metric=canberra"
    wire = Wire(daemon, head("GET", target))
    wait_until(lambda: metrics(daemon)["memory_bytes"] >= mebibytes * 2 ** 20)
    return wire


def start_waiting(daemon, operation, **params):
    job = submit(daemon, operation, **params)
    await_log(daemon, f"{id_of(job)} waits for memory")
    return job


@pytest.mark.parametrize("operation, params", [
    ("distance", INPUT),
    ("render", dict(width=600000, height=1, span=1e-5, iterations=2, format="npy")),
], ids=["on its own thread", "on a device"])
def test_a_job_waits_where_it_is_for_a_request(tight, daemon, operation, params):
    with hold_memory(tight, 12):
        job = start_waiting(tight, operation, **params)
        assert tight.get(job, wait=0.6).json()["state"] == "running"
    assert result_of(tight, job).body == daemon.get(f"/v1/{operation}", **params).ok().body
    assert "starts again" not in tight.log()


def test_a_waiting_job_is_cancelled_and_stopped(tight, start_daemon):
    with hold_memory(tight, 12):
        cancelled, kept = (start_waiting(tight, "distance", **INPUT) for _ in range(2))
        assert tight.post(f"{cancelled}/cancel").json()["state"] == "cancelled"
        tight.stop()
    result_of(start_daemon(tight.folder), kept)


def test_jobs_that_each_hold_half_of_what_they_need_all_finish(tight):
    with hold_memory(tight, 4):
        jobs = [start_waiting(tight, "distance", a="random:1x1600000", b="random:1x1600000:7")
                for _ in range(3)]
    assert len({result_of(tight, job).body for job in jobs}) == 1
