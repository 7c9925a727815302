"""Perturbation against direct iteration. DEEP_SEEDS=200 tries more places."""

import cmath
import os
import random

import numpy as np
import pytest
from mpmath import mp

import exact
from exact import CASES, Plane, spell

SEEDS = range(int(os.environ.get("DEEP_SEEDS", 4)))
SIZE = dict(width=16, height=9)

# Around f32 to f64, f64 to perturbation, wide numbers, |z|² and z leaving a double, and beyond.
DEPTHS = [1, 3, 10, 11, 12, 14, 30, 58, 61, 120, 153, 156, 305, 310, 326, 700]


def field(daemon, **params):
    return daemon.get("/v1/render", format="npy", cycle=1, **params).array()


def check(daemon, rng, view, pixels=12):
    """Compares some pixels with direct iteration, and gives all the counts."""
    view = SIZE | view
    counts = field(daemon, **view)
    tried = [(rng.randrange(view["width"]), rng.randrange(view["height"])) for _ in range(pixels)]
    assert Plane(**view).wrong_pixels(counts, tried) == [], view
    return counts


def view_near(rng, point, span, **more):
    """Off centre, turned, and with an anchor of its own or not."""
    def beside(spans):
        return spell(point + span * cmath.rect(rng.uniform(0, spans), rng.uniform(0, 7)))

    re, im = beside(0.5)
    view = dict(re=re, im=im, span=mp.nstr(span, 6), rotate=rng.choice([0, rng.uniform(-180, 180)]),
                flip=rng.choice(["on", "off"]), bailout=rng.choice([2, 256, 256, 1e6]))
    return view | rng.choice([{}, {"anchor": ",".join(beside(40))}]) | more


def deep_minibrot(daemon, rng, depth):
    """Its map from the whole set, its size and its period."""
    exact.precise(f"1e-{3 * depth + 40}")
    re, im = spell(exact.spiral_centre(rng))
    found = daemon.get("/v1/minibrot", re=re, im=im, span=f"1e-{depth}").ok().json()
    nucleus = mp.mpc(mp.mpf(found["re"]), mp.mpf(found["im"]))
    return *exact.minibrot_map(nucleus, found["period"]), found["period"]


@pytest.mark.parametrize("name", CASES)
def test_known_counts(daemon, name):
    view, pixels = CASES[name]["view"], CASES[name]["pixels"]
    is_shallow = float(view["span"]) > 1e-12
    precision = "perturb" if is_shallow else "auto"
    counts = field(daemon, precision=precision, **view)
    assert [[x, y, counts[y, x]] for x, y, _ in pixels] == pixels


@pytest.mark.parametrize("name", ["i-1e400", "needle-minibrot", "flake", "kf-4e533"])
def test_known_counts_without_shortcuts(daemon, name):
    for x, y, count in CASES[name]["pixels"][:10]:
        assert field(daemon, crop=f"{x},{y},1,1", shortcuts="off", **CASES[name]["view"]) == count


@pytest.mark.parametrize("shortcuts", ["on", "off"])
@pytest.mark.parametrize("re, im, count", [
    (-2, 0, 0), (0, 1, 0), (0.25, 0, 0), (-0.75, 0, 0), (-1, 0, 0), (2, 0, 2), (1, 0, 3),
    (-2.000001, 0, 1), (0.250001, 0, 3140), (0.2500000001, 0, 314157), (-0.75, 0.00001, 314160)])
def test_slow_escapers_are_not_called_interior(daemon, re, im, count, shortcuts):
    assert field(daemon, re=re, im=im, span="1e-30", width=1, height=1, bailout=2,
                 iterations=400000, shortcuts=shortcuts) == count


@pytest.mark.parametrize("span", ["1e-30", "1e-400"])
@pytest.mark.parametrize("place", [
    dict(re=-2, im=0), dict(re=2, im=0), dict(re=1.2, im=1.6), dict(re=0, im=256, bailout=256),
    dict(re=1, im=0, bailout=5), dict(re=2, im=0, julia="-2,0")])
def test_the_bailout_circle_crosses_the_view(daemon, place, span):
    view = dict(span=span, iterations=1000, bailout=2, height=8) | place
    counts = check(daemon, random.Random(0), view, pixels=40)
    assert len(np.unique(counts)) > 1


@pytest.mark.parametrize("c, iterations", [
    ("0.2501,0", 2000), ("0.250001,0", 5000), ("0.25000001,0", 40000), ("0.2500000003,0", 200000),
    ("-0.75,0.001", 20000), ("-1.7499999,0", 20000)])
def test_julia_sets_of_nearly_parabolic_points(daemon, c, iterations):
    check(daemon, random.Random(0), dict(julia=c, re=0, im=0, span=1, iterations=iterations), 6)


@pytest.mark.parametrize("seed", SEEDS)
def test_spirals_at_each_switch_of_number_type(daemon, seed):
    rng = random.Random(seed)
    for depth in DEPTHS:
        exact.precise(f"1e-{depth}")
        span = mp.power(10, rng.uniform(-0.5, 0.5) - depth)
        view = view_near(rng, exact.spiral_centre(rng), span, iterations=40 * depth + 200)
        assert len(np.unique(check(daemon, rng, view, pixels=6))) > 2


@pytest.mark.parametrize("seed", SEEDS)
def test_the_surroundings_of_deep_minibrots(daemon, seed):
    rng, depth = random.Random(seed), [6, 32, 90, 170][seed % 4]
    twin_of, size, period = deep_minibrot(daemon, rng, depth)
    exact.precise(size * 1e-30)
    edge = exact.spiral_centre(rng)
    places = [(twin_of(0), size * mp.power(10, rng.uniform(0, depth)), 12),  # on the way down to it
              (twin_of(0), size * mp.power(10, rng.uniform(0, depth / 4)), 20),
              (twin_of(-0.5), size * 3, 30),
              (twin_of(0.25), size * 0.1, 60),  # slow escapers
              (twin_of(edge), size * mp.power(10, -rng.uniform(1, min(depth, 6))), 140)]
    for point, span, periods in places:
        counts = check(daemon, rng, view_near(rng, point, span, iterations=periods * period), 4)
        assert counts.any() or periods == 60


@pytest.mark.parametrize("seed", SEEDS)
def test_julia_sets_at_depth(daemon, seed):
    rng = random.Random(seed)
    for depth in [3, 6, 13, 40, 160, 330]:
        exact.precise(f"1e-{depth}")
        span = mp.power(10, rng.uniform(-0.5, 0.5) - depth)
        dendrite = exact.spiral_centre(rng)
        other = mp.mpc(rng.choice([-1, -0.12 + 0.74j, -0.8 + 0.156j, 0.3, 0]))
        fixed_point = 0.5 + mp.sqrt(0.25 - other)
        for c, point in [(dendrite, mp.mpc(0)), (dendrite, mp.sqrt(-dendrite)),
                         (other, mp.sqrt(-fixed_point - other))]:
            view = view_near(rng, point, span, julia=",".join(spell(c)),
                             iterations=40 * depth + 300)
            assert check(daemon, rng, view, pixels=4).any()


@pytest.mark.parametrize("seed", SEEDS)
def test_julia_sets_of_deep_minibrots(daemon, seed):
    rng = random.Random(seed)
    twin_of, size, period = deep_minibrot(daemon, rng, rng.choice([20, 100, 330]))
    exact.precise(size)
    julia = ",".join(spell(twin_of(rng.choice([0, -1, -0.12 + 0.74j, 0.3]))))
    for sizes in [3, 1e3, 1e12]:
        view = view_near(rng, mp.mpc(0), mp.sqrt(size) * sizes, julia=julia, iterations=30 * period)
        assert check(daemon, rng, view, pixels=5).any()


@pytest.mark.parametrize("place", [
    dict(re=0, im=1, span="1e-500"), dict(re=0, im=0, span="1e-200", julia="0,1"),
    CASES["needle-minibrot"]["view"], CASES["kf-1e14"]["view"], CASES["flake"]["view"]])
def test_distances(daemon, place):
    view = dict(iterations=4000) | place | SIZE | dict(rotate=20)
    distances, plane = field(daemon, field="distance", **view), Plane(**view)
    clear = np.argwhere(distances > 0.01)
    for y, x in clear[[0, len(clear) // 2, -1]]:
        assert distances[y, x] == pytest.approx(plane.distance(x, y), rel=1e-4)
