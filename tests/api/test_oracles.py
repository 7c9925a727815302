"""The tests' own judges must be able to say no."""

import itertools

import numpy as np
import pytest

import sampling
import soak
import usage
from exact import CASES, Plane
from harness import run


def test_direct_iteration_gives_the_known_counts():
    for name in "home", "i-1e400", "needle-minibrot":
        plane, pixels = Plane(**CASES[name]["view"]), CASES[name]["pixels"][:10]
        assert [[x, y, plane.count(x, y)] for x, y, _ in pixels] == pixels


def test_only_a_few_unstable_pixels_are_excused():
    plane = Plane(re="-0.75", im="0.1", span="0.02", width=32, height=32, iterations=2000)
    pixels = [(x, y) for y in range(0, 32, 4) for x in range(32)]
    counts = np.zeros((32, 32), int)
    for x, y in pixels:
        counts[y, x] = plane.count(x, y)
    unstable = [pixel for pixel in pixels if not plane.is_stable(*pixel)][:8]
    stable = next(pixel for pixel in pixels if plane.is_stable(*pixel))

    def found_after_spoiling(*spoilt):
        changed = counts.copy()
        for x, y in spoilt:
            changed[y, x] += 1
        return len(plane.wrong_pixels(changed, [*unstable, stable]))

    assert len(unstable) == 8
    assert found_after_spoiling() == found_after_spoiling(unstable[0]) == 0
    assert found_after_spoiling(stable) == 1
    assert found_after_spoiling(*unstable) == 8


@pytest.mark.threads
@pytest.mark.parametrize("leak_mib", [0, 200])
def test_a_short_soak_judges_memory(start_daemon, monkeypatch, leak_mib):
    readings = itertools.count(400, leak_mib)
    monkeypatch.setattr(usage, "resident_mib", lambda process: next(readings))
    monkeypatch.setattr(usage, "threads", lambda process: 0)  # idle ones linger for seconds
    faults = soak.soak(start_daemon(), 0.5, 2)
    assert list(faults) == ["memory grew between the second quarter and the last"] * bool(leak_mib)


def test_a_sample_skips_only_what_starts_on_the_gpu(monkeypatch):
    monkeypatch.setattr(sampling, "is_in_sample", False)
    assert run("devices", "--devices", "cpu").returncode == 0
    with pytest.raises(pytest.skip.Exception):
        run("devices", "--devices", "cuda:0,cpu")
