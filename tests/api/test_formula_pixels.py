"""Every formula against direct iteration. DEEP_SEEDS=200 tries more of them.

Of the known places, the deep ships are from Fractalshades, and saturated-boundary is an example of
Fraktaler 3."""

import cmath
import json
import os
import random

import numpy as np
import pytest
from mpmath import mp

import exact
from exact import spell
from exact_formulas import NAMES, FormulaPlane, critical_points, degree_of, nucleus_near
from exact_formulas import solve, spiral_centre, steps_of
from harness import ROOT

CASES = {case["name"]: case for case in
         map(json.loads, (ROOT / "tests/formula-counts.jsonl").read_text().splitlines())}
SEEDS = range(int(os.environ.get("DEEP_SEEDS", 6)))
SIZE = dict(width=12, height=8)
FLAGS = ["absx", "absy", "negx", "negy"]


def field(daemon, **params):
    return daemon.get("/v1/render", format="npy", **params).array()


def check(daemon, rng, view, pixels=5):
    """Compares some pixels with direct iteration, and gives all the counts. Folds make regions
    of chaos, where many pixels may be unstable."""
    view = SIZE | view
    counts = field(daemon, **view)
    tried = [(rng.randrange(view["width"]), rng.randrange(view["height"])) for _ in range(pixels)]
    plane = FormulaPlane(**view)
    differing = [(x, y) for x, y in tried if plane.count(x, y) != counts[y, x]]
    assert len(differing) < pixels and not any(plane.is_stable(*each) for each in differing), view
    return counts


def random_step(rng):
    if rng.random() < 0.7:
        return rng.choice(list(NAMES)) + rng.choice(["", "", "", ":3", f":{rng.randrange(4, 17)}"])
    opcodes = ["store"]
    for action in rng.choices(["sqr", "mul", "store"], k=rng.randrange(3)) + ["mul", "add"]:
        opcodes += rng.choices(FLAGS, k=rng.randrange(3)) + [action]
    return " ".join(opcodes)


def random_place(rng):
    """A formula, and the centre of one of its spirals."""
    while True:
        formula = ",".join(random_step(rng) for _ in range(rng.choice([1, 1, 2, 3])))
        exact.precise("1e-340")
        if centre := spiral_centre(rng, formula):
            return formula, centre


def view_near(rng, point, span, **more):
    """Off centre, turned, and stretched or not."""
    re, im = spell(point + span * cmath.rect(rng.uniform(0, 0.3), rng.uniform(0, 7)))
    stretch = f"{rng.choice([1, 1.5, 4, 0.1, 300])},{rng.uniform(-180, 180)}"
    return dict(re=re, im=im, span=mp.nstr(span, 6), rotate=rng.choice([0, rng.uniform(-180, 180)]),
                flip=rng.choice(["on", "off"]), bailout=rng.choice([2, 256, 1e6]),
                stretch=stretch) | more


@pytest.mark.parametrize("name", CASES)
def test_known_counts(daemon, name):
    view, pixels = CASES[name]["view"], CASES[name]["pixels"]
    for precision in ["auto", "perturb"] if float(view["span"]) > 1e-12 else ["auto"]:
        counts = [field(daemon, crop=f"{x},{y},1,1", precision=precision, **view)[0, 0]
                  for x, y, _ in pixels]
        assert counts == [count for _, _, count in pixels]


def test_known_counts_in_f32(daemon):
    """A stretch magnifies the rounding of offsets, and `fast` then falls back by itself."""
    right, used = [], set()
    for case in (case for case in CASES.values() if "stretch" not in case["view"]):
        for x, y, count in case["pixels"][:12]:
            reply = daemon.get("/v1/render", format="npy", precision="perturb32",
                               crop=f"{x},{y},1,1", **case["view"])
            right.append(reply.array()[0, 0] == count)
            used.add(reply.headers["Mandeld-Render"].split("precision=")[1])
    assert np.mean(right) >= 0.99 and used == {"perturb32"}


@pytest.mark.parametrize("seed", SEEDS)
def test_random_formulas_at_each_switch_of_number_type(daemon, seed):
    rng = random.Random(seed)
    formula, centre = random_place(rng)
    for depth in [1, 3, 10, 13, 30, 61, 130, 330]:
        exact.precise("1e-340")
        span = mp.power(10, rng.uniform(-0.5, 0.5) - depth)
        view = view_near(rng, centre, span, formula=formula, iterations=20 * depth + 200,
                         shortcuts=rng.choice(["on", "on", "off"]))
        assert check(daemon, rng, view, 4).any()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_surroundings_of_deep_copies(daemon, seed):
    rng, depth, found = random.Random(seed), [8, 20, 65][seed % 3], None
    while not found:
        formula = ",".join(rng.choice(list(NAMES)) + rng.choice(["", "", ":3", ":8", ":16"])
                           for _ in range(rng.choice([1, 2])))
        exact.precise(f"1e-{2 * depth + 10}")
        centre = spiral_centre(rng, formula)
        found = centre and nucleus_near(rng, formula, centre, mp.power(10, -depth))
    nucleus, period = found
    degree = degree_of(steps_of(formula)[0])
    for share in 0.3, 0.9, 1:  # of the way down to it
        exact.precise(f"1e-{2 * depth + 10}")
        span = mp.power(10, -depth * (1 + share / (degree - 1)))
        check(daemon, rng, view_near(rng, nucleus, span, formula=formula, iterations=8 * period), 4)


@pytest.mark.parametrize("seed", SEEDS)
def test_julia_sets_of_random_formulas(daemon, seed):
    rng = random.Random(seed)
    formula, c = random_place(rng)  # so 0 is in the Julia set
    degree = max(map(degree_of, steps_of(formula)))
    for depth in 0, 2, 6, 300 // degree:
        view = view_near(rng, mp.mpc(0), mp.power(10, -depth), formula=formula,
                         julia=",".join(spell(c)), iterations=20 * depth * degree + 200)
        assert check(daemon, rng, view, 3).any()
        exact.precise("1e-340")


@pytest.mark.parametrize("formula", ["burning-ship", "perpendicular", "buffalo",
                                     "mandelbrot,burning-ship", "burning-ship:4,celtic"])
@pytest.mark.parametrize("depth", [20, 330])
def test_orbits_that_run_along_a_fold(daemon, formula, depth):
    """On the needle every point is on the fold y = 0, or far nearer to it than a double can say."""
    rng, steps = random.Random(depth), steps_of(formula)
    exact.precise(f"1e-{depth}")
    tip = next(c for start in np.arange(-1.99, -0.9, 0.03)
               if (c := solve(steps, mp.mpc(start, 1e-3), 4, 6)) and abs(c.imag) < 1e-60
               and len(critical_points(steps, c + 1e-12j, 200)) < 200)
    for spans in 0, 0.2, 1e30:
        span = mp.power(10, -depth) / max(spans, 1)
        view = dict(re=str(tip.real), im=mp.nstr(span * spans, 50), span=mp.nstr(span, 6),
                    formula=formula, iterations=8 * depth + 400)
        assert check(daemon, rng, view, 4).any()
        exact.precise(f"1e-{depth}")


@pytest.mark.parametrize("formula", ["celtic", "buffalo", "mandelbrot:3,store sqr absx mul add"])
@pytest.mark.parametrize("span", ["1e-25", "1e-330"])
def test_a_fold_of_x2_minus_y2_crosses_the_view(daemon, formula, span):
    """z₁ = c is on the diagonal, and so is an edge between two counts, which the fold bends."""
    plane = FormulaPlane(formula=formula, re=0, im=0, span=span, iterations=5, **SIZE)
    low, high = mp.mpf(0), mp.mpf(2)
    while high - low > mp.mpf(span) / 100:
        plane.centre = mp.mpc(1, 1) * (middle := (low + high) / 2)
        low, high = (low, middle) if plane.count(5.5, 3.5) else (middle, high)
    re, im = spell(plane.centre + mp.mpf(span) / 5)
    view = dict(formula=formula, re=re, im=im, span=span, iterations=9)
    assert len(np.unique(check(daemon, random.Random(0), view, 60))) > 1


@pytest.mark.parametrize("formula, depth, more", [
    ("burning-ship", 2, {}), ("burning-ship", 40, dict(stretch="7,30")),
    ("mandelbrot", 3, dict(stretch="7,30")), ("mandelbrot", 40, dict(stretch="0.2,30")),
    ("tricorn:16", 0, dict(bailout=1e6, precision="f32")), ("buffalo:16", 330, dict(bailout=1e6)),
    ("celtic:5,burning-ship,tricorn:3", 4, {}), ("celtic:5,burning-ship,tricorn:3", 70, {}),
    ("store absx absy sqr mul add", 20, {}),
    ("burning-ship:3", 0, dict(julia="0.6,0.6"))])
def test_smooth_values_and_distances(daemon, formula, depth, more):
    exact.precise(f"1e-{depth}")
    re, im = spell(spiral_centre(random.Random(1), formula))
    view = dict(formula=formula, re=re, im=im, span=f"1e-{depth}", rotate=20, flip="on",
                iterations=30 * depth + 200) | SIZE | more
    smooth, distances = (field(daemon, field=name, **view) for name in ("smooth", "distance"))
    plane, clear = FormulaPlane(**view), np.argwhere(distances > 0.02)
    for y, x in clear[[0, len(clear) // 2, -1]]:
        assert smooth[y, x] == pytest.approx(plane.smooth(x, y), abs=1e-3)
        assert distances[y, x] == pytest.approx(plane.distance(x, y), rel=1e-3)
