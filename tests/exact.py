"""Escape counts by direct iteration at ample precision, and deep places to try them on."""

import json
import math
import sys

from mpmath import mp
from mpmath.libmp import MPZ

from harness import ROOT

CASES = {case["name"]: case for case in
         map(json.loads, (ROOT / "tests/escape-counts.jsonl").read_text().splitlines())}

UNSTABLE_SHARE_ALLOWED = 0.25

sys.set_int_max_str_digits(0)


def precise(span):
    """mpmath, set to a precision that is ample for that span, and for its square."""
    mp.prec = 160 - 2 * min(mp.mag(mp.mpf(span)), 0)
    return mp


def spell(point):
    """The real and the imaginary part, to all their digits."""
    return str(point.real), str(point.imag)


class Plane:
    """The pixels of a view, which takes `render`'s parameters."""

    def __init__(self, re, im, span, width, height, iterations, bailout=256, rotate=0, flip="off",
                 julia=None, **_):
        self.bits = precise(span).prec
        self.centre = mp.mpc(str(re), str(im))
        self.pitch = mp.mpf(str(span)) / height * mp.expjpi(mp.mpf(rotate) / 180)
        self.julia = mp.mpc(*julia.split(",")) if julia else None
        self.middle = complex(width - 1, height - 1) / 2
        self.flip, self.iterations, self.bailout = flip == "on", iterations, bailout

    def point(self, x, y):
        offset = complex(x, y) - self.middle
        return self.centre + self.pitch * (offset if self.flip else offset.conjugate())

    def start(self, x, y):
        """z₀ and c."""
        point = self.point(x, y)
        return (mp.mpc(0), point) if self.julia is None else (point, self.julia)

    def count(self, x, y):
        """In integers scaled by 2^bits, which are many times quicker than mpmath's numbers."""
        bits = self.bits
        re, im, c_re, c_im = (MPZ(int(mp.ldexp(part, bits))) for number in self.start(x, y)
                              for part in (number.real, number.imag))
        limit = MPZ(int(mp.ldexp(self.bailout, bits))) ** 2
        re2, im2 = re * re, im * im
        for n in range(1, self.iterations + 1):
            re, im = ((re2 - im2) >> bits) + c_re, ((re * im) >> (bits - 1)) + c_im
            re2, im2 = re * re, im * im
            if re2 + im2 > limit:
                return n
        return 0

    def distance(self, x, y):
        """The estimate, in pixels, for a point that escapes."""
        (z, c), derivative = self.start(x, y), int(self.julia is not None)
        for _ in range(self.count(x, y)):
            z, derivative = z * z + c, 2 * z * derivative + (self.julia is None)
        return float(abs(z) * math.log(abs(z)) / abs(derivative * self.pitch))

    def is_stable(self, x, y):
        right = self.count(x, y)
        return all(self.count(x + dx, y + dy) == right
                   for dx, dy in [(0.01, 0), (-0.01, 0), (0, 0.01), (0, -0.01)])

    def wrong_pixels(self, counts, pixels):
        """Those that differ. A few unstable ones are excused, but not so many that a view with
        no stable pixel could have any counts at all."""
        differing = [(x, y, int(counts[y, x]), right) for x, y in pixels
                     if (right := self.count(x, y)) != counts[y, x]]
        if len(differing) > math.ceil(len(pixels) * UNSTABLE_SHARE_ALLOWED):
            return differing
        return [each for each in differing if self.is_stable(*each[:2])]


def newton(function, start):
    """A root of a function that gives its value and its derivative."""
    point = mp.mpc(start)
    for _ in range(60):
        value, derivative = function(point)
        point -= value / derivative
        if abs(value / derivative) < mp.ldexp(1, 40 - mp.prec):
            return point
    raise AssertionError(f"no root near {start}")


def critical_orbit(c, steps):
    """z and dz/dc after that many steps."""
    z = derivative = 0
    for _ in range(steps):
        z, derivative = z * z + c, 2 * z * derivative + 1
    return z, derivative


def spiral_centre(rng):
    """A point whose orbit lands on a repelling cycle: the set has detail there at every depth."""
    start, before, period = rng.choice([
        (1j, 2, 2), (-1.5437, 3, 1), (-0.2282 + 1.1151j, 3, 1), (-0.1011 + 0.9563j, 4, 1),
        (0.3663 + 0.5915j, 5, 1), (-1.2964 + 0.4419j, 4, 1), (-1.8393, 3, 2)])

    def gap(c):
        late, early = critical_orbit(c, before + period), critical_orbit(c, before)
        return late[0] - early[0], late[1] - early[1]

    return newton(gap, start)


def minibrot_map(c, period):
    """Takes a point of the whole set to its twin in the minibrot with this nucleus."""
    z, stretch = c, 1
    for _ in range(period - 1):
        z, stretch = z * z + c, 2 * z * stretch
    size = 1 / (stretch * critical_orbit(c, period)[1])
    return lambda point: c + size * point, abs(size)
