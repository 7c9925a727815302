"""The pixels do not depend on how the work was shared, nor on what went wrong meanwhile."""

import numpy as np
import pytest

from harness import FAULTY_PROGRAM, ONE_DEVICE, array_of, operate, pixels_of, run

SMALL = dict(width=65, height=37)
TALL = dict(re=-0.745, im=0.113, span=0.05, width=300, height=2000, iterations=300)


@pytest.mark.parametrize("view", [SMALL, SMALL | dict(format="dat", samples=3), TALL,
                                  TALL | dict(format="npy", field="distance")])
def test_any_number_of_devices(view):
    results = {operate("render", ",".join([ONE_DEVICE] * count), **view) for count in (1, 2, 3, 7)}
    assert len(results) == 1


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
