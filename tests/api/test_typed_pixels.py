"""Typed formulas against direct iteration in MPC. DEEP_SEEDS=200 tries more of them."""

import json
import os
import random

import gmpy2
import numpy as np
import pytest

from exact_typed import FUNCTIONS, TypedPlane
from harness import ROOT

CASES = {case["name"]: case for case in
         map(json.loads, (ROOT / "tests/typed-counts.jsonl").read_text().splitlines())}
SEEDS = range(int(os.environ.get("DEEP_SEEDS", 6)))
SIZE = dict(width=12, height=8)
NAMED = {name: {key: value for key, value in CASES[f"{name}-1e-2"]["view"].items()
                if key in ("formula", "start", "converge", "bailout")}
         for name in ["newton", "nova", "magnet", "phoenix", "lambda", "sine"]}
STEPS = {"mandelbrot": "z^2 + c", "mandelbrot:3": "z^3 + c", "tricorn": "conj(z)^2 + c",
         "burning-ship": "abs(z)^2 + c", "celtic:3": "abs(real(z^3)) + i*imag(z^3) + c"}


def field(daemon, **params):
    return daemon.get("/v1/render", format="npy", **params).array()


def plane_of(view):
    steps = [STEPS.get(step, step) for step in view["formula"].split(",")]
    return TypedPlane(**view | dict(formula=",".join(steps)))


def check(daemon, view, pixels=6):
    """Compares some pixels with direct iteration, and gives all the counts."""
    counts, plane, rng = field(daemon, **view), plane_of(view), random.Random(1)
    for _ in range(pixels):
        x, y = rng.randrange(view["width"]), rng.randrange(view["height"])
        assert plane.count(x, y) == counts[y, x] or not plane.is_stable(x, y), (view, x, y)
    return counts


@pytest.mark.parametrize("name", CASES)
def test_known_counts(daemon, name):
    view, (x, y, right) = CASES[name]["view"], np.transpose(CASES[name]["pixels"])
    for precision in ["auto", "perturb"] if name.endswith("1e-2") else ["auto"]:
        np.testing.assert_array_equal(field(daemon, precision=precision, **view)[y, x], right)


@pytest.mark.parametrize("name", ["nova", "sine", "lambda", "two-critical"])
def test_skips_and_series_give_what_plain_steps_do(daemon, name):
    view = CASES[f"{name}-1e-30"]["view"] | dict(width=24, height=14)
    distances, plain = (field(daemon, **view, field="distance", shortcuts=shortcuts)
                        for shortcuts in ("on", "off"))
    clear = plain > 0.01
    assert clear.sum() > 20
    np.testing.assert_allclose(distances[clear], plain[clear], rtol=1e-4)


def test_a_step_after_a_series_keeps_the_smooth_value(daemon):
    view = SIZE | dict(formula="z^2 + c", converge="0.1", re="-0.5", im="0.3", span="1e-5",
                       field="smooth", iterations=100)
    np.testing.assert_allclose(field(daemon, **view, precision="perturb"),
                               field(daemon, **view, precision="f64"), atol=1e-6, rtol=0)


@pytest.mark.parametrize("start", ["5000", "500000"])
def test_series_are_sought_where_z_is_far_larger_than_c(daemon, start):
    check(daemon, SIZE | dict(formula="z/2 + 1/c", start=start, bailout="1e6", converge="1e-6",
                              re="3", im="0.1", span="1e-20", iterations=100), pixels=1)


@pytest.mark.parametrize("precision", ["f64", "perturb"])
def test_a_derivative_may_overflow_before_z(daemon, precision):
    view = dict(formula="1*z^2 + c", re="-0.75", im="0.2", span="0.5", width=40, height=30,
                iterations=60, field="distance", precision=precision, bailout="off")
    distances = field(daemon, **view)
    outside = np.isfinite(distances)
    assert outside.sum() > 200 and distances[outside].all()


@pytest.mark.parametrize("precision", ["f64", "perturb"])
@pytest.mark.parametrize("term", ["0*tanh(1e30*z)", "1/cosh(709 + sin(1e9*real(z))/9)"])
def test_a_derivative_may_overflow_inside_a_step(daemon, term, precision):
    view = SIZE | dict(re="2", im="0", span="1e-2", iterations=60, field="distance", start="c",
                       precision=precision)
    np.testing.assert_allclose(field(daemon, formula=f"z^2 + c + {term}", **view),
                               field(daemon, formula="z^2 + c", **view), rtol=1e-6)


@pytest.mark.parametrize("precision", ["f64", "perturb"])
def test_a_start_may_overflow(daemon, precision):
    view = SIZE | dict(start="exp(1000*c)", re="1", im="0", span="0.3", iterations=100,
                       precision=precision)
    check(daemon, view | dict(formula="sqrt(z) + 1e100*z^0.9", bailout="off"))
    view |= dict(formula="1/z + c", converge="1e-5", field="smooth")
    np.testing.assert_allclose(field(daemon, **view), field(daemon, **view | dict(start="c")) + 1,
                               rtol=1e-6)


def random_term(rng, depth):
    if depth == 0:
        return rng.choice(["z", "z", "z", "z", "c", "prev", "0.37", "(1 + i/3)"])
    if rng.random() < 0.5:
        return f"{rng.choice(list(FUNCTIONS))}({random_term(rng, depth - 1)})"
    if rng.random() < 0.3:
        return f"({random_term(rng, depth - 1)})^{rng.choice([2, 3, -1, 1.5])}"
    return f"({random_term(rng, depth - 1)} {rng.choice('+-*/')} {random_term(rng, depth - 1)})"


def descend(daemon, rng, view, span):
    """Zooms in on high counts that differ from their neighbours'. None if there are none."""
    while gmpy2.mpfr(view["span"]) > gmpy2.mpfr(span):
        counts = field(daemon, **view).astype(int)
        edges = np.argwhere((counts[:, 1:] != counts[:, :-1]) & (counts[:, 1:] > 0))
        if not len(edges):
            return None
        y, x = max(rng.choices(edges, k=5), key=lambda at: counts[at[0], at[1] + 1])
        view = view | plane_of(view).view_at(x + 0.5, y, 6)
    return view


@pytest.mark.parametrize("seed", SEEDS)
def test_random_expressions(daemon, seed):
    rng, view = random.Random(seed), None
    while not view:
        view = SIZE | dict(formula=f"z^2 + c + {random_term(rng, rng.choice([2, 3]))}/7", re="0.01",
                           im="0.02", span="3", start=rng.choice(["0.1", "c", "sin(c)/2"]),
                           converge=rng.choice(["off", "1e-5"]), bailout=20, iterations=300)
        view |= rng.choice([{}, {}, dict(julia="-0.7,0.35")])
        check(daemon, view)
        view = descend(daemon, rng, view, "1e-22")
    check(daemon, view)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_hybrids_with_a_start(daemon, seed):
    rng, view = random.Random(seed), None
    while not view:
        steps = rng.choices(list(STEPS)[:rng.choice([2, 5])], k=rng.choice([2, 3, 16]))
        view = SIZE | dict(formula=",".join(steps), re="0.01", im="0.02", span="3", iterations=400,
                           start=rng.choice(["0.1", "c/2"]), converge=rng.choice(["off", "1e-5"]))
        view |= rng.choice([{}, {}, dict(julia="-0.6,0.45")])
        check(daemon, view)
        view = descend(daemon, rng, view, "1e-22")
    check(daemon, view)


def test_a_hybrid_is_inside_only_if_it_repeats_at_the_same_step(daemon):
    """Fifteen steps hold z at a fixed point of theirs, exactly, and the last one throws it off."""
    view = dict(formula="mandelbrot," * 15 + "mandelbrot:3", julia="-2,0", re="2", im="0", span="1",
                width=1, height=1, iterations=100, bailout="off")
    for precision in "f64", "perturb":
        assert check(daemon, view | dict(precision=precision), pixels=1)[0, 0] > 16


def beside(re, im, span):
    """A view that holds the point, but not at its centre."""
    gmpy2.get_context().precision = 600
    re, im = (gmpy2.mpfr(part) + gmpy2.mpfr(span) * share for part, share in [(re, .2), (im, .1)])
    return dict(re=f"{re:.130f}", im=f"{im:.130f}", span=span)


CUBIC = dict(formula="z^3 - 0.75*z + c", start="0.5")
TRAPS = {
    "the terms of the derivative cancel": NAMED["lambda"] | beside(
        "-1.432876914609101438552017114283181828271566320000005087016159",
        "-0.130608522303656350801091662018505765143704166899660653160044", "3e-46"),
    "a minibrot that converges": NAMED["nova"] | beside(
        "-0.535529893276010003801726747733644550188691440269860957388399",
        "0.029103046388636399657481369079687588696804805253804156980894", "3e-29"),
    "the other critical point": CUBIC | beside("-0.5", "0", "2e-14") | dict(
        julia="-0.104982688924465377604277158250234507519084804835699989649179,"
              "-0.770232462239158487047777465023126910725904436192160448796596"),
    "a tangency to the stable manifold": NAMED["phoenix"] | beside(
        "-0.062711247371804668100151475768540036893691589", "0", "1e-35") | dict(
        julia="-1.92542132902912314253635794451681050371403289866985603554392618099616863138820,0"),
    "a critical point of a high degree": dict(formula="1*z^8 + c", re="1e-5", im="0", span="1e-5",
                                              julia="-1.104089513673812337649505387623344721325,0"),
    "a reference on the pole": NAMED["newton"] | dict(re="0", im="0", span="1e-100"),
    "a reference along a fold": dict(formula="1*abs(z)^2 + c", re="-1.9", im="0", span="1e-330"),
    "a power that is not whole": dict(formula="z^2.5 + c", re="0.0873473315339237090539273233096",
                                      im="0.7252379466032762539063598645", span="3e-27"),
    "a view that is deeper than it looks": dict(formula="z^2 + i + c^3", re="1e-9", im="0",
                                                span="1e-8"),
    "the bailout itself": dict(formula="z^9/(1 + z/20) + c", re="-1.69793179702829245920639901131",
                               im="0.6963798180757837737496547045", span="3e-27"),
    "converge itself": dict(formula="c*tan(z)", start="i", converge="1e-6", bailout="1e4",
                            re="-0.77276345669234905996628282355", span="3e-27",
                            im="0.5893396081354840737496667345"),
}


@pytest.mark.parametrize("name", TRAPS)
def test_traps(daemon, name):
    view = SIZE | dict(iterations=6000) | TRAPS[name]
    assert len(np.unique(check(daemon, view, pixels=3))) > 1


@pytest.mark.parametrize("name", list(TRAPS)[:4])
def test_samples_beside_a_critical_point_are_not_lost(daemon, name):
    """The host would put a few right, but refuses a whole row."""
    row = field(daemon, width=4200, height=3000, crop="0,1800,4200,1", iterations=6000,
                **TRAPS[name])
    assert len(np.unique(row)) > 5


def test_samples_across_a_branch_cut_are_done_again_or_refused(daemon):
    view = dict(formula="z^2 + c + arg(z)/100", re="-1.8", im="1e-32", span="1e-30", iterations=400)
    small = view | dict(width=6, height=4)
    counts = check(daemon, small, pixels=12)
    assert counts[:2].all() and counts[2:].all()
    plain, patched = (daemon.get("/v1/render", **small, crop=crop, cycle=9).pixels()
                      for crop in ("0,0,6,4", "2,1,3,3"))
    np.testing.assert_array_equal(plain[1:, 2:5], patched)
    rings = daemon.get("/v1/render", **view, width=9000, height=1, projection="exponential")
    assert "branch cut of 'arg', in column 11 of the formula" in rings.problem(422)


def test_a_refusal_comes_before_the_first_byte(daemon):
    """The cut is in the last hundredth of the rows, and only in the middle of the movie."""
    view = dict(formula="z^2 + c + arg(z)/100", re="-1.8", iterations=400, cycle=9)
    poster = view | dict(im="4.9e-31", span="1e-30", width=100, height=30000)
    assert "branch cut" in daemon.get("/v1/render", **poster).problem(422)
    daemon.get("/v1/render", **poster, crop="0,29600,100,50").ok()
    movie = view | dict(im="1e-25", span="1e-30", width=160, height=90, seconds=1, format="y4m")
    assert "branch cut" in daemon.get("/v1/movie", **movie).problem(422)
    start = view | dict(formula="z^2 + c", start="arg(c)/100 + 0.1", im=0, span="1e-30")
    detail = daemon.get("/v1/render", **start, width=100, height=100).problem(422)
    assert "branch cut of 'arg', in column 1 of start" in detail
