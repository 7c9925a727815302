"""A job waits for memory that others hold, and one that could never fit is refused."""

import shutil

import numpy as np
import pytest

from harness import wait_until
from jobs import id_of, npy_of, result_of, submit
from wire import Wire, await_log, head, metrics

pytestmark = pytest.mark.threads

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


@pytest.mark.parametrize("view", [dict(re=-0.75, im="1e-9"),
                                  dict(formula="burning-ship", re="0.250000001", im=0)])
def test_a_job_keeps_its_orbit_while_it_waits_and_nobody_waits_with_it(tight, daemon, view):
    view = view | dict(span="1e-30", width=2, height=2, iterations=90000, cycle=1, format="npy")
    with hold_memory(tight, 14):
        job = start_waiting(tight, "render", **view)
        assert "max-memory" in tight.get("/v1/render", **view).problem(503)
    assert result_of(tight, job).body == daemon.get("/v1/render", **view).ok().body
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


def largest_accepted(daemon, operation, params_of, most):
    """The largest size up to `most` whose job is accepted. Others are refused for memory."""
    low, high = 0, most
    while high - low > most // 256:
        size = (low + high) // 2
        reply = daemon.post(f"/v1/jobs/{operation}", **params_of(size))
        if reply.status == 202:
            daemon.post(f"{reply.headers['Location']}/cancel").ok()
            low = size
        else:
            assert "max-memory" in reply.problem(422)
            high = size
    assert 0 < low and high < most
    return params_of(low)


@pytest.mark.mostly_arithmetic
@pytest.mark.parametrize("operation, params_of", [
    ("distance", lambda n: dict(a=f"random:{n}x16", b="random:1x16")),
    ("distance", lambda n: dict(a=f"random:{n}x16", b="random:1x16", format="csv")),
    ("distance", lambda n: dict(a="random:1x16", b=f"random:{n}x16", metric="minkowski", p=3, k=1)),
    ("distance", lambda n: dict(a=f"random:1x{n * 4}", b=f"random:1x{n * 4}", metric="cosine")),
    ("distance", lambda n: dict(a=f"random:{n}x1", b="random:16x1", k=16, format="json")),
    ("distance", lambda n: dict(a="random:1x1", b=f"random:{n * 2}x1", k=n * 2)),
    ("saxpy", lambda n: dict(a=f"random:{n}x8", b="[2]")),
    ("matmul", lambda n: dict(a=f"random:{n}x16", b="random:16x1")),
], ids=["npy", "csv", "converted", "long rows", "nearest in JSON", "long heap", "saxpy", "matmul"])
def test_the_largest_job_that_is_accepted_fits(tight, operation, params_of):
    params = largest_accepted(tight, operation, params_of, 2 ** 19)
    result_of(tight, submit(tight, operation, **params))


@pytest.mark.parametrize("least, params", [(1, dict(metric="minkowski", p=3)), (1e-20, {})])
def test_a_stored_matrix_whose_copy_cannot_fit_is_refused(tight, least, params):
    points = np.ones((150000, 16), np.float32)
    points[-1, -1] = least
    tight.request("PUT", "/v1/matrices/m", npy_of(points)).ok()
    work = dict(a="random:1x16", b="stored:m", k=1)
    for path in "/v1/distance", "/v1/jobs/distance":
        assert "converted copy" in tight.post(path, **work | params).problem(422)
    result_of(tight, submit(tight, "distance", metric="cityblock", **work))


def test_an_mp4_whose_encoder_cannot_fit_is_refused(tight):
    for path in "/v1/movie", "/v1/jobs/movie":
        assert "ffmpeg needs 855.0 MiB" in tight.post(path, format="mp4").problem(422)


@pytest.mark.mostly_arithmetic
@pytest.mark.parametrize("memory, params", [
    ("8M", dict(resample="on")), ("72M", dict(format="mp4")),
    ("72M", dict(format="mp4", resample="on")),
], ids=["resampled", "mp4", "both"])
def test_the_largest_movie_that_is_accepted_fits(start_daemon, memory, params):
    if "format" in params and not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    daemon = start_daemon(max_memory=memory, devices="cpu")
    zoom = dict(span=1e-4, iterations=3, cycle=9, seconds=1, fps=4) | params
    largest = largest_accepted(daemon, "movie",
                               lambda n: zoom | dict(width=2 * n, height=2 * n), 256)
    result_of(daemon, submit(daemon, "movie", **largest))


def test_a_picture_is_cut_to_suit_a_small_memory(start_daemon):
    daemon = start_daemon(max_memory="2M", devices="cpu")
    job = submit(daemon, width=1000, height=1000, iterations=1, format="npy")
    assert result_of(daemon, job).array().shape == (1000, 1000)
