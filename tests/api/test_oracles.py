"""The tests' own judges must be able to say no."""

import numpy as np

from exact import CASES, Plane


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
