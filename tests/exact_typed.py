"""Typed formulas by direct iteration in MPC, with Python as the parser."""

import re

import gmpy2
from gmpy2 import mpc, mpfr


def upper(z):
    """The negative axis belongs to the upper side of a cut."""
    return mpc(z.real, z.imag + 0) if z.imag else mpc(z.real, 0)


FUNCTIONS = dict(
    sqr=lambda z: z * z, recip=lambda z: 1 / z, conj=lambda z: mpc(z.real, -z.imag),
    real=lambda z: mpc(z.real), imag=lambda z: mpc(z.imag), flip=lambda z: mpc(z.imag, z.real),
    abs=lambda z: mpc(abs(z.real), abs(z.imag)), cabs=lambda z: mpc(abs(z)),
    arg=lambda z: mpc(gmpy2.phase(upper(z))), log=lambda z: gmpy2.log(upper(z)),
    sqrt=lambda z: gmpy2.sqrt(upper(z)),
    **{name: getattr(gmpy2, name) for name in "exp sin cos tan sinh cosh tanh".split()})


def function_of(text):
    """Of z, c and prev, at the precision of the moment. Whole powers stay whole."""
    names = FUNCTIONS | dict(i=mpc(0, 1), pi=mpc(gmpy2.const_pi()), e=gmpy2.exp(mpc(1)))

    def name_for(number):
        names[name := f"k{len(names)}"] = mpc(mpfr(number[0]))
        return name

    text = re.sub(r"(?<![\^\d.])(?<!\^-)[\d.]+(e-?\d+)?|\d*\.\d+", name_for, text)
    return eval(f"lambda z, c, prev: {text.replace('^', '**')}", names)


class TypedPlane:
    """The pixels of a view, which takes `render`'s parameters. A hybrid's steps are typed too."""

    def __init__(self, formula, re, im, span, width, height, iterations, start="0", converge="off",
                 bailout=256, julia=None, **_):
        self.bits = gmpy2.get_context().precision = 200 - 3 * min(gmpy2.get_exp(mpfr(span)), 0)
        self.steps, self.start = list(map(function_of, formula.split(","))), function_of(start)
        self.centre, self.pitch = mpc(mpfr(re), mpfr(im)), mpfr(span) / height
        self.middle, self.iterations = complex(width - 1, height - 1) / 2, iterations
        self.julia = julia and mpc(*map(mpfr, julia.split(",")))
        self.converge = 0 if converge == "off" else mpfr(converge)
        self.bailout = mpfr(2) ** 1024 if bailout == "off" else mpfr(bailout)

    def point(self, x, y):
        gmpy2.get_context().precision = self.bits
        return self.centre + self.pitch * mpc((complex(x, y) - self.middle).conjugate())

    def orbit(self, x, y):
        """From z₁. It has one more point than the limit if it has not ended."""
        point = self.point(x, y)
        z, c = (point, self.julia) if self.julia else (self.start(None, point, None), point)
        prev, points = mpc(0), []
        while len(points) <= self.iterations:
            z, prev = self.steps[len(points) % len(self.steps)](z, c, prev), z
            points.append(z)
            if not abs(z) <= self.bailout or abs(z - prev) < self.converge:
                break
        return points

    def count(self, x, y):
        count = len(self.orbit(x, y))
        return count if count <= self.iterations else 0

    def is_stable(self, x, y):
        right = self.count(x, y)
        return all(self.count(x + dx / 100, y + dy / 100) == right
                   for dx, dy in [(1, 0), (-1, 0), (0, 1), (0, -1), (0.3, 0.1), (-0.1, -0.4)])

    def view_at(self, x, y, shrink):
        """The parameters that zoom in on a pixel."""
        point, digits = self.point(x, y), self.bits // 6
        span = self.pitch * (2 * self.middle.imag + 1) / shrink
        return dict(re=f"{point.real:.{digits}f}", im=f"{point.imag:.{digits}f}",
                    span=f"{span:.3g}")
