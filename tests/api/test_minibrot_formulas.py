"""Minibrots of other formulas, and their skew."""

import random

import numpy as np
import pytest

import exact
import exact_formulas

FORMULAS = ["burning-ship", "tricorn", "celtic", "perpendicular", "mandelbrot:3", "burning-ship:4",
            "mandelbrot,burning-ship", "mandelbrot:3,tricorn,celtic"]


def end_of_period(steps, c, period):
    x, y = exact_formulas.critical_points(steps, c, period)[period - 1]
    return exact.mp.mpc(int(x), int(y)) / 2 ** exact.mp.prec


def inside_share(daemon, **view):
    counts = daemon.get("/v1/render", **view, width=40, height=40, format="npy").array()
    return np.mean(counts == 0)


@pytest.mark.parametrize("formula", FORMULAS)
def test_the_answer_is_a_nucleus_and_its_stretch_undoes_the_skew(daemon, formula):
    rng = random.Random(formula)
    span, rotate = f"1e-{rng.randrange(5, 30)}", rng.uniform(-180, 180)
    mp = exact.precise(span)
    centre = exact_formulas.spiral_centre(rng, formula)
    re, im = exact.spell(centre)
    view = dict(formula=formula, rotate=rotate, flip=rng.choice(["on", "off"]))
    found = daemon.get("/v1/minibrot", re=re, im=im, span=span, **view).ok().json()
    period, steps = found.pop("period"), exact_formulas.steps_of(formula)
    assert period % len(steps) == 0 and found.get("flip", "off") == view["flip"]

    # A step of one pixel moves the orbit's end as far in one direction as in another.
    plane = exact_formulas.FormulaPlane(**view | found, width=1001, height=1001, iterations=1)
    assert abs(plane.centre - centre) < 1.1 * mp.mpf(span)
    here, right, below = (end_of_period(steps, plane.point(500 + x, 500 + y), period)
                          for x, y in [(0, 0), (1, 0), (0, 1)])
    assert abs(here) < 1e-12 * abs(right)
    assert abs((right / below) ** 2 + 1) < 0.03


@pytest.mark.parametrize("formula, re, im", [
    ("burning-ship", 0.8752, -1.5251), ("mandelbrot:3", 0.34, 1.27)])
def test_a_copy_fills_its_frame_as_the_whole_set_does(daemon, formula, re, im):
    found = daemon.get("/v1/minibrot", formula=formula, re=re, im=im, span=0.1,
                       deeper="on").ok().json()
    share = inside_share(daemon, iterations=40 * found.pop("period"), **found)
    whole = inside_share(daemon, formula=formula, iterations=40, re=0, im=0, span=4.5)
    assert share == pytest.approx(whole, rel=0.25)


def test_a_ship_on_the_needle_is_framed_by_its_hull(daemon):
    """On the real axis the ship is z² + c, and below it the first fold is all that differs."""
    view = dict(re=-1.9408, im=0, span=0.1)
    assert (daemon.get("/v1/minibrot", formula="burning-ship", **view).ok().json() ==
            daemon.get("/v1/minibrot", **view).ok().json() | dict(formula="burning-ship"))


@pytest.mark.huge
def test_the_search_passes_over_roots_that_a_fold_hides(daemon):
    """Above the real axis here, Newton's method goes to and fro across a fold."""
    formula = "burning-ship,mandelbrot"
    found = daemon.get("/v1/minibrot", formula=formula, re="-1.71137567932973121892975715873", im=0,
                       span="1.338e-9", stretch="89.986,-90", iterations=2000,
                       deeper="on").ok().json()
    period, steps = found.pop("period"), exact_formulas.steps_of(formula)
    exact.precise(found["span"])
    plane = exact_formulas.FormulaPlane(**found, width=1001, height=1001, iterations=1)
    here, right = (end_of_period(steps, plane.point(x, 500), period) for x in (500, 501))
    assert period > 168 and abs(here) < 1e-12 * abs(right)


def test_the_answer_opens_as_a_location(daemon):
    view, size = dict(formula="absx absy sqr add", rotate=40), dict(width=24, height=24)
    found = daemon.get("/v1/minibrot", re=0.8752, im=-1.5251, span=0.1, deeper="on", **view).ok()
    place = {name: found.json()[name] for name in ("re", "im", "span", "stretch")}
    plane = exact_formulas.FormulaPlane(**place, **view, **size, iterations=200)
    drawn = daemon.post_files("/v1/render", {"location": found.body}, format="npy",
                              iterations=200, **size).array()
    right = np.array([[plane.count(x, y) for x in range(24)] for y in range(24)])
    assert (drawn == right).mean() > 0.95 and len(np.unique(right)) > 20


def test_an_analytic_formula_has_no_skew(daemon):
    assert "stretch" not in daemon.get("/v1/minibrot", formula="mandelbrot:5", deeper="on").json()
