"""exact.py for any formula and stretch, with its own reading of both parameters."""

import math

from mpmath import mp
from mpmath.libmp import MPZ

from exact import Plane

NAMES = {"mandelbrot": ("", ""), "burning-ship": ("absx absy", ""), "tricorn": ("negy", ""),
         "perpendicular": ("absx negy", ""), "celtic": ("", "absx"), "buffalo": ("", "absx absy")}


def steps_of(formula):
    """Each step's opcodes, but for its `add`."""
    steps = []
    for step in formula.split(","):
        name, _, power = step.partition(":")
        if name in NAMES:
            before, after = NAMES[name]
            step = f"{before} store {'mul ' * (int(power or 2) - 1)} {after} add"
        steps.append(step.split()[:-1])
    return steps


def degree_of(step):
    degree = 1
    for opcode in step:
        if opcode == "store":
            stored = degree
        degree += degree if opcode == "sqr" else stored if opcode == "mul" else 0
    return degree


def orbit(steps, start, c, bits):
    """z₁, z₂ and so on, as pairs of integers scaled by 2^bits."""
    x, y, c_x, c_y = (MPZ(int(mp.ldexp(part, bits))) for number in (start, c)
                      for part in (number.real, number.imag))
    u = v = None  # what is stored
    while True:
        for step in steps:
            for opcode in step:
                if opcode == "sqr":
                    x, y = (x + y) * (x - y) >> bits, x * y >> (bits - 1)
                elif opcode == "mul":
                    x, y = (x * u - y * v) >> bits, (x * v + y * u) >> bits
                elif opcode == "store":
                    u, v = x, y
                elif opcode[-1] == "x":
                    x = abs(x) if opcode == "absx" else -x
                else:
                    y = abs(y) if opcode == "absy" else -y
            x, y = x + c_x, y + c_y
            yield x, y


class FormulaPlane(Plane):
    def __init__(self, formula="mandelbrot", stretch="1,0", **view):
        self.steps = steps_of(formula)
        self.degrees = [degree_of(step) for step in self.steps]
        super().__init__(**view)
        if self.julia is not None:  # a step near 0 raises the span to its degree
            self.bits = mp.prec = self.bits * max(self.degrees) // 2
            self.centre = mp.mpc(str(view["re"]), str(view["im"]))
            self.julia = mp.mpc(*view["julia"].split(","))
        factor, degrees = map(mp.mpf, stretch.split(","))
        self.factor, self.axis = factor, mp.expjpi(degrees / 180)

    def point(self, x, y):
        offset = complex(x, y) - self.middle
        along = (offset if self.flip else offset.conjugate()) / self.axis
        stretched = mp.mpc(along.real * self.factor, along.imag / self.factor) * self.axis
        return self.centre + self.pitch * stretched

    def escape(self, x, y, count=None):
        """The count, and |z|² there or at the given count."""
        limit = MPZ(int(mp.ldexp(self.bailout, self.bits))) ** 2
        points = orbit(self.steps, *self.start(x, y), self.bits)
        for n, (re, im) in zip(range(1, self.iterations + 1), points):
            if n == count or (not count and re * re + im * im > limit):
                return n, mp.ldexp(mp.mpf(int(re * re + im * im)), -2 * self.bits)
        return 0, None

    def count(self, x, y):
        return self.escape(x, y)[0]

    def smooth(self, x, y):
        count, norm = self.escape(x, y)
        logs = [math.log(degree) for degree in self.degrees]
        reached = sum(logs[n % len(logs)] for n in range(count))
        return 1 + (reached - math.log(mp.log(norm, 2) / 2)) / (sum(logs) / len(logs))

    def distance(self, x, y):
        """ln |z| over its gradient across pixels, by differences."""
        step = 2.0 ** -30
        count, norm = self.escape(x, y)
        gradient = [mp.log(self.escape(*beside, count)[1] / norm) / step
                    for beside in [(x + step, y), (x, y + step)]]
        return float(mp.log(norm) / mp.hypot(*gradient))


def critical_points(steps, c, count):
    """z₁ to z_count, or fewer if it escapes."""
    points = []
    for _, (x, y) in zip(range(count), orbit(steps, mp.mpc(0), c, mp.prec)):
        if max(abs(x), abs(y)) >> mp.prec > 3:
            break
        points.append((x, y))
    return points


def solve(steps, c, early, late):
    """A c near this one where z_late = z_early, by Newton's method in the plane; or None."""
    def gap(c):
        points = [(0, 0)] + critical_points(steps, c, late)
        if len(points) > late:
            return mp.mpc(*(int(a - b) for a, b in zip(points[late], points[early])))

    tiny = mp.ldexp(1, -mp.prec // 2)
    for _ in range(16):
        here, right, above = gap(c), gap(c + tiny), gap(c + tiny * 1j)
        if None in (here, right, above):
            return None
        by_x, by_y = (right - here) / tiny, (above - here) / tiny
        area = (by_x.conjugate() * by_y).imag
        if not area:
            return None
        move = mp.mpc((here.conjugate() * by_y).imag, (by_x.conjugate() * here).imag) / area
        c -= move
        if abs(move) < mp.ldexp(1, 60 - mp.prec):
            return c


def spiral_centre(rng, formula):
    """A point whose orbit lands on a repelling cycle, and whose neighbours escape: there is detail
    at every depth. None if it is not found, as where the set is only a line."""
    steps = steps_of(formula)
    for _ in range(300):
        early = rng.randrange(2, 6)
        late = early + len(steps) * rng.randrange(1, 3)
        with mp.workprec(160):
            c = solve(steps, mp.mpc(rng.uniform(-1.5, 1.2), rng.uniform(-1.2, 1.2)), early, late)
            escapes = c and all(12 < len(critical_points(steps, c + beside, 200)) < 200
                                for beside in (1e-12, 1e-12j, -1e-12, -1e-12j))
        if escapes and (c := solve(steps, c, early, late)):
            return c


def nucleus_near(rng, formula, point, distance):
    """The centre of a copy of the set about that far from the point, and its period; or None."""
    steps = steps_of(formula)
    for _ in range(5):
        start = point + distance * mp.expjpi(rng.uniform(0, 2))
        sizes = [x * x + y * y for x, y in critical_points(steps, start, 20000)]
        late = range(max(len(sizes) // len(steps) - 12, 1) * len(steps), len(sizes), len(steps))
        if not late:
            continue
        period = min(late, key=lambda n: sizes[n - 1])
        if (c := solve(steps, start, 0, period)) and abs(c - point) < 100 * distance:
            return c, period
