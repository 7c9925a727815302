"""`point`, against iteration in Python."""

import json
import random

import pytest

import exact
import exact_formulas
from harness import run


def inspect(daemon, **params):
    return daemon.get("/v1/point", **params).ok().json()


@pytest.mark.parametrize("formula", ["mandelbrot", "burning-ship", "mandelbrot:3,tricorn,celtic"])
@pytest.mark.parametrize("span", ["1e-3", "1e-40", "1e-320"])
@pytest.mark.parametrize("is_julia", [False, True])
def test_count_smooth_value_and_distance(daemon, formula, span, is_julia):
    rng = random.Random(formula + span)
    mp = exact.precise(exact.mp.mpf(span) ** 2)  # a Julia set raises it to a power
    centre = exact_formulas.spiral_centre(rng, formula)
    near = mp.mpf(span) * mp.mpc(rng.random(), rng.random())
    re, im = exact.spell(near if is_julia else centre + near)
    params = dict(re=re, im=im, formula=formula)
    if is_julia:
        params["julia"] = ",".join(exact.spell(centre))
    got = inspect(daemon, **params)
    plane = exact_formulas.FormulaPlane(**params, span=mp.mpf(span) ** 2, width=1, height=1,
                                        iterations=10 ** 5)
    assert got["count"] == plane.count(0, 0) > 0 and "period" not in got
    assert got["smooth"] == pytest.approx(plane.smooth(0, 0), abs=1e-6)

    # In pixels of the point's own size, the reference's differences are fine enough.
    plane.pitch = mp.mpf(got["distance"])
    assert plane.distance(0, 0) == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize("params, period", [
    (dict(re=0), 1), (dict(re=-1), 2), (dict(re=-0.749), 1), (dict(re=-0.751), 2),
    (dict(re=0.2499), 1), (dict(re=-0.12, im=0.74), 3), (dict(re=-0.1249, im=0.6485), 1),
    (dict(re=-1.772), 6), (dict(re=0.5, julia="0,0"), 1), (dict(re=0.1, julia="-1,0"), 2),
    (dict(re=-1.755, formula="burning-ship"), 3),
    (dict(re=0.1, formula="mandelbrot,tricorn"), 2)])
def test_periods(daemon, params, period):
    got = inspect(daemon, **params)
    assert (got["count"], got["period"]) == (0, period) and "distance" not in got


@pytest.mark.parametrize("twin, times", [(0, 1), (-0.5, 1), (-1.1, 2), (-0.12 + 0.74j, 3),
                                         (0.26, None), (-0.75 + 0.1j, None)])
def test_periods_in_a_deep_minibrot(daemon, twin, times):
    found = daemon.get("/v1/minibrot", re=0, im=1, span="1e-60").ok().json()
    nucleus = exact.precise(found["span"]).mpc(found["re"], found["im"])
    twin_of, _ = exact.minibrot_map(nucleus, found["period"])
    re, im = exact.spell(twin_of(twin))
    got = inspect(daemon, re=re, im=im)
    assert got.get("period") == (times and times * found["period"])
    assert (got["count"] == 0) == bool(times)


@pytest.mark.parametrize("params", [
    dict(re=0, im=1), dict(re=-1.9), dict(re=0.25), dict(re="0.25000000000001")])
def test_a_point_that_neither_escapes_nor_is_attracted(daemon, params):
    assert inspect(daemon, **params, iterations=50000, points=0) == dict(count=0, orbit=[])


def test_every_digit_counts(daemon):
    plane = exact.Plane("1e-300", 1, "1e-300", 1, 1, 10 ** 4)
    assert inspect(daemon, re="1e-300", im=1)["count"] == plane.count(0, 0) > 0


def test_a_chaotic_orbit_is_listed_exactly(daemon):
    c = exact.precise("1e-500").mpf("-1.9")
    orbit = inspect(daemon, re=-1.9, points=1000, iterations=2000)["orbit"]
    assert len(orbit) == 1000
    assert orbit[-1] == pytest.approx([float(exact.critical_orbit(c, 1000)[0]), 0], abs=1e-12)


def test_the_orbit_ends_where_it_escapes():
    got = json.loads(run("point", "re=1", "bailout=5").stdout)
    assert (got["count"], got["orbit"]) == (4, [[1, 0], [2, 0], [5, 0], [26, 0]])


@pytest.mark.parametrize("params, status, words", [
    (dict(re="x"), 400, "re must be"), (dict(im="1e10"), 400, "im must be within"),
    (dict(julia="1"), 400, "julia"), (dict(points=10001), 400, "points"),
    (dict(formula="x"), 400, "formula"), (dict(re="1e-99999999"), 422, "max-digits")])
def test_refusals(daemon, params, status, words):
    assert words in daemon.get("/v1/point", **params).problem(status)


def test_auto_goes_on_past_its_start(daemon):
    counts = [inspect(daemon, re=0.250001, iterations=limit)["count"]
              for limit in (100, "auto:100", "auto")]
    slow = exact.Plane("0.250001", 0, 1, 1, 1, 10 ** 4).count(0, 0)
    assert counts == [0, slow, slow]
