"""The pixels do not depend on how the work was shared, nor on what went wrong meanwhile."""

import numpy as np
import pytest

from harness import FAULTY_PROGRAM, ONE_DEVICE, array_of, operate, picture_of, pixels_of, run
from matrices import npy

pytestmark = pytest.mark.threads

SMALL = dict(width=65, height=37)
TALL = dict(re=-0.745, im=0.113, span=0.05, width=300, height=2000, iterations=300)
ZOOM = dict(re=-0.745, im=0.113, from_span=0.1, span=0.002, width=48, height=28, seconds=1, fps=8,
            iterations=60, cycle=20, resample="on")


@pytest.mark.parametrize("view", [SMALL, SMALL | dict(format="dat", samples=3), TALL,
                                  TALL | dict(format="npy", field="distance")])
def test_any_number_of_devices(view):
    results = {operate("render", ",".join([ONE_DEVICE] * count), **view) for count in (1, 2, 3, 7)}
    assert len(results) == 1


@pytest.mark.plain
@pytest.mark.parametrize("view", [SMALL | dict(shading="relief", samples=2), TALL])
def test_every_device_agrees_with_portable_code(view):
    assert np.array_equal(pixels_of(operate("render", **view)),
                          pixels_of(operate("render", "cpu:portable", **view)))


@pytest.mark.parametrize("view", [SMALL, SMALL | dict(rotate=33, samples=2, shading="distance")])
def test_crops_join(daemon, view):
    rows = [np.hstack([daemon.get("/v1/render", crop=f"{x},{y},{w},{h}", **view).pixels()
                       for x, w in [(0, 1), (1, 31), (32, 33)]]) for y, h in [(0, 20), (20, 17)]]
    assert np.array_equal(np.vstack(rows), daemon.get("/v1/render", **view).pixels())


@pytest.mark.parametrize("other", ["slow:20", "failing:1", "failing:3", "oom:1", "sticky:2"])
def test_a_bad_device_beside_a_good_one(other):
    view = TALL | dict(format="npy", cycle=10)
    counts = operate("render", f"slow:1,{other}", FAULTY_PROGRAM, **view)
    assert np.array_equal(array_of(counts), array_of(operate("render", **view)))


def test_with_no_device_left_no_file_is_written(tmp_path):
    done = run("render", "--devices", "failing:2", "-o", tmp_path / "m.png", program=FAULTY_PROGRAM)
    assert done.returncode == 1 and b"a simulated fault" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("more", [{}, dict(from_span=0.002, span=0.1)])
def test_a_resampled_zoom_and_its_parts(daemon, more):
    """Strips are begun ahead of the frames that show them, whichever way the zoom goes."""
    def frames(y4m):
        return y4m.split(b"FRAME\n")[1:]

    whole = frames(operate("movie", ",".join([ONE_DEVICE] * 3), **ZOOM | more))
    assert whole == [frames(daemon.get("/v1/movie", frames=number, **ZOOM | more).ok().body)[0]
                     for number in range(8)]


@pytest.mark.huge
def test_resampling_is_left_to_a_device_that_has_room(start_daemon, daemon):
    zoom = ZOOM | dict(width=640, height=360, iterations=5, frames="0-1")
    small = start_daemon(program=FAULTY_PROGRAM, devices="cramped-cpu,cramped-cpu")
    assert "on one device" in small.get("/v1/movie", **zoom).problem(422)
    assert "on one device" in small.post("/v1/jobs/movie", **zoom).problem(422)
    assert [device["tiles"] for device in small.get("/v1/devices").json()["devices"]] == [0, 0]
    done = run("movie", *(f"{name.replace('_', '-')}={value}" for name, value in zoom.items()),
               "--devices", "cramped-cpu,cramped-cpu,cpu", "-o", "-", program=FAULTY_PROGRAM)
    assert done.stdout == daemon.get("/v1/movie", **zoom).ok().body and not done.stderr


@pytest.mark.mostly_arithmetic
@pytest.mark.parametrize("metric, k", [
    ("cityblock", 7), pytest.param("cityblock", 1, marks=pytest.mark.huge),
    pytest.param("cosine", 3, marks=pytest.mark.huge)])
def test_few_queries_divide_b_among_devices(start_daemon, daemon, metric, k):
    """Whole numbers make many ties, which go to the lower index. The last part of b has 2 rows."""
    generator = np.random.default_rng(k)
    a, b = (generator.integers(1, 5, (rows, 64)).astype("f4") for rows in (100, 12 * 4096 + 2))
    b[-1] = a[0]
    files = {"a": npy(a), "b": npy(b)}
    shared = start_daemon(devices="cpu,cpu,cpu")
    found = shared.post_files("/v1/distance", files, metric=metric, k=k).array()
    assert sum(device["tiles"] for device in shared.get("/v1/devices").json()["devices"]) > 1
    assert found["index"][0, 0] == len(b) - 1
    alone = daemon.post_files("/v1/distance", files, metric=metric, k=k).array()
    assert np.array_equal(found, alone)
    if metric == "cityblock":
        truth = [np.argsort(abs(b - row).sum(1), kind="stable")[:k] for row in a[:5]]
        assert np.array_equal(found["index"][:5], truth)


def test_a_divided_probe_chooses_the_same_colours(daemon):
    view = dict(re=0, im=1, span="1e-40", iterations=400, width=24, height=16, coloring="histogram")
    assert picture_of(operate("render", "cpu,cpu,cpu", **view)) == \
        picture_of(daemon.get("/v1/render", **view).ok().body)
