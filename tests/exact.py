"""Escape counts by direct iteration in MPFR, and deep places to try them on."""

import json
import math

import pytest

from harness import ROOT

CASES = {case["name"]: case for case in
         map(json.loads, (ROOT / "tests/escape-counts.jsonl").read_text().splitlines())}


def gmpy(span):
    """gmpy2, set to a precision that is ample for that span, and for its square."""
    module = pytest.importorskip("gmpy2")
    module.get_context().precision = 160 - 2 * min(module.get_exp(module.mpfr(str(span))), 0)
    return module


def spell(point):
    """The real and the imaginary part, to all their digits."""
    return str(point.real), str(point.imag)


class Plane:
    """The pixels of a view, which takes `render`'s parameters."""

    def __init__(self, re, im, span, width, height, iterations, bailout=256, rotate=0, flip="off",
                 julia=None, **_):
        self.g = g = gmpy(span)

        def point(x, y):
            return g.mpc(g.mpfr(str(x)), g.mpfr(str(y)))

        self.centre = point(re, im)
        self.pitch = g.mpfr(str(span)) / height * g.exp(g.mpc(0, g.radians(g.mpfr(rotate))))
        self.julia = point(*julia.split(",")) if julia else None
        self.middle = complex(width - 1, height - 1) / 2
        self.flip, self.iterations, self.bailout = flip == "on", iterations, bailout

    def point(self, x, y):
        offset = complex(x, y) - self.middle
        return self.centre + self.pitch * (offset if self.flip else offset.conjugate())

    def orbit(self, x, y):
        point = self.point(x, y)
        z, c = (0, point) if self.julia is None else (point, self.julia)
        for _ in range(self.iterations):
            z = z * z + c
            yield z

    def count(self, x, y):
        norm, limit = self.g.norm, self.bailout ** 2
        return next((n for n, z in enumerate(self.orbit(x, y), 1) if norm(z) > limit), 0)

    def distance(self, x, y):
        """The estimate, in pixels, for a point that escapes."""
        before, slope = (0, 0) if self.julia is None else (self.point(x, y), 1)
        for z in self.orbit(x, y):
            before, slope = z, 2 * before * slope + (self.julia is None)
            if abs(z) > self.bailout:
                return float(abs(z) * math.log(abs(z)) / abs(slope * self.pitch))

    def is_stable(self, x, y):
        right = self.count(x, y)
        return all(self.count(x + dx, y + dy) == right
                   for dx, dy in [(0.01, 0), (-0.01, 0), (0, 0.01), (0, -0.01)])

    def wrong_pixels(self, counts, pixels):
        """Those that are stable, and differ. An unstable one may have any count."""
        return [(x, y, int(counts[y, x]), right) for x, y in pixels
                if (right := self.count(x, y)) != counts[y, x] and self.is_stable(x, y)]


def newton(g, function, start):
    """A root of a function that gives its value and its slope."""
    point = g.mpc(start)
    for _ in range(60):
        value, slope = function(point)
        point -= value / slope
        if abs(value / slope) < g.exp2(40 - g.get_context().precision):
            return point
    raise AssertionError(f"no root near {start}")


def critical_orbit(c, steps):
    """z and dz/dc after that many steps."""
    z = slope = 0
    for _ in range(steps):
        z, slope = z * z + c, 2 * z * slope + 1
    return z, slope


def spiral_centre(g, rng):
    """A point whose orbit lands on a repelling cycle: the set has detail there at every depth."""
    start, before, period = rng.choice([
        (1j, 2, 2), (-1.5437, 3, 1), (-0.2282 + 1.1151j, 3, 1), (-0.1011 + 0.9563j, 4, 1),
        (0.3663 + 0.5915j, 5, 1), (-1.2964 + 0.4419j, 4, 1), (-1.8393, 3, 2)])

    def gap(c):
        late, early = critical_orbit(c, before + period), critical_orbit(c, before)
        return late[0] - early[0], late[1] - early[1]

    return newton(g, gap, start)


def minibrot_map(c, period):
    """Takes a point of the whole set to its twin in the minibrot with this nucleus."""
    z, stretch = c, 1
    for _ in range(period - 1):
        z, stretch = z * z + c, 2 * z * stretch
    size = 1 / (stretch * critical_orbit(c, period)[1])
    return lambda point: c + size * point, abs(size)
