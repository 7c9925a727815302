"""Orbit traps and roots, beside NumPy and MPC."""

import gmpy2
import numpy as np
import pytest

from colours import decoded, gray, levels_of
from harness import operate, picture_of
from jobs import result_of

SMALL = dict(width=32, height=24, iterations=60, palette="gray", bits=16)
PLACE = SMALL | dict(re=-0.4, im=0.5, span=1.7)
NEWTON = SMALL | dict(formula="newton", re=0.01, im=0.02, span=3)


def draw(daemon, view, **params):
    return levels_of(daemon.get("/v1/render", **view | params).ok().body)[..., 0]


def offsets(view):
    """Of each pixel from the centre, in spans."""
    y, x = np.mgrid[:view["height"], :view["width"]] + 0.5
    return (x - view["width"] / 2 - 1j * (y - view["height"] / 2)) / view["height"]


def points(view):
    return view["re"] + 1j * view["im"] + view["span"] * offsets(view)


def least(steps, trap, c, z, limit):
    """NaN if the orbit does not escape."""
    found = np.inf
    for count in range(limit):
        z = steps[count % len(steps)](z, c)
        found = min(found, abs(trap(z, c)))
        if abs(z) > 256:
            return found
    return np.nan


def square(z, c):
    return z * z + c


def ship(z, c):
    return complex(abs(z.real), abs(z.imag)) ** 3 + c


@pytest.mark.parametrize("more, steps, trap", [
    ({}, [square], lambda z, c: z),
    (dict(trap="real(z)*imag(z)", formula="burning-ship:3"), [ship], lambda z, c: z.real * z.imag),
    (dict(trap="z + c/2", precision="perturb"), [square], lambda z, c: z + c / 2),
    (dict(trap="cabs(z) - 1", formula="z^2/(z + 3) + z^3 + c"),
     [lambda z, c: z * z / (z + 3) + z ** 3 + c], lambda z, c: abs(z) - 1),
    (dict(formula="mandelbrot,mandelbrot,burning-ship:3"), [square, square, ship], lambda z, c: z),
], ids=["z", "ship", "perturbed", "typed", "hybrid"])
def test_the_trap_is_the_least_modulus_from_z1(daemon, more, steps, trap):
    expected = np.vectorize(lambda c: least(steps, trap, c, 0j, 60))(points(PLACE))
    by_value = draw(daemon, PLACE, value="trap", **more)
    by_coloring = draw(daemon, PLACE, coloring="trap", curve="linear", cycle=5, **more)
    escaped = ~np.isnan(expected)
    for got, rounds in (by_value, expected), (by_coloring, np.log2(1 + 1 / expected) / 5):
        assert np.quantile(abs(got - gray(rounds))[escaped], 0.98) < 3e-5
        assert escaped.sum() > 200 and not got[~escaped].any()


def leftmost_nucleus(period):
    """By Newton's method, from its asymptotic place."""
    c = -2 + 1.5 * gmpy2.const_pi() ** 2 / 4 ** period
    for _ in range(5):
        z = dz = 0
        for _ in range(period):
            z, dz = z * z + c, 2 * z * dz + 1
        c -= z / dz
    return c


@pytest.mark.parametrize("text, trap", [("z", lambda z, c: z), ("imag(z)", lambda z, c: z.imag),
                                        ("z - 0.3*i", lambda z, c: z - 0.3j)])
def test_skipping_passes_no_step_that_holds_the_least(daemon, text, trap):
    """Beside a minibrot on the real axis, where the reference's own trap may be 0."""
    view = SMALL | dict(im=0, span="1e-92", width=4, height=2, iterations=900)
    with gmpy2.context(precision=500):
        centre = leftmost_nucleus(80)
        places = [centre + gmpy2.mpfr(view["span"]) * gmpy2.mpc(at) for at in offsets(view).flat]
        expected = np.log([float(least([square], trap, c, 0, 900)) for c in places])
    got = draw(daemon, view, re=str(centre), value="log(trap)", trap=text)
    assert abs(got.ravel() - gray(expected)).max() < 1e-4


@pytest.mark.parametrize("formula", ["mandelbrot", "mandelbrot,celtic:3"])
def test_a_trap_changes_nothing_else(daemon, formula):
    view = PLACE | dict(formula=formula)
    plain = draw(daemon, view, value="smooth/9 + sin(arg(z))", shading="relief")
    trapped = draw(daemon, view, value="smooth/9 + sin(arg(z)) + 0*trap", shading="relief")
    assert np.quantile(abs(plain - trapped), 0.98) < 1e-3
    assert np.array_equal(draw(daemon, view, trap="z - 1"), draw(daemon, view))
    assert "column 3" in daemon.get("/v1/render", trap="z*prev").problem(400)


def test_a_trap_goes_wherever_a_picture_does(daemon):
    look = dict(coloring="trap", trap="z + 1", iterations=60, formula="burning-ship")
    view = look | dict(re=-0.5, im=0, span=4, width=32, height=24)
    png = daemon.get("/v1/render", stretch="auto", **view).ok().body
    job = daemon.post("/v1/jobs/render", png).ok().headers["Location"]
    assert picture_of(result_of(daemon, job).body) == picture_of(png)
    portable = operate("render", "cpu:portable", stretch="auto", **view)
    assert picture_of(portable)[0] == picture_of(png)[0]

    whole = daemon.get("/v1/render", **view | dict(width=256, height=256), crop="0,99,256,4")
    tile = daemon.get("/v1/tiles/0/0/0.png", **look)
    assert np.array_equal(tile.pixels()[99:103], whole.pixels())
    movie = view | dict(from_span=8, seconds=1, fps=2, frames=1, format="png", samples=2)
    still = daemon.get("/v1/render", samples=2, **view).pixels().astype(int)
    assert np.array_equal(daemon.get("/v1/movie", **movie).pixels(), still)
    assert np.median(abs(daemon.get("/v1/movie", resample="on", **movie).pixels() - still)) < 3

    saved = daemon.get("/v1/location", format="kfr", **look).ok()
    assert set(saved.headers["Mandeld-Ignored"].split(", ")) == {"coloring", "trap"}
    assert daemon.get("/v1/minibrot", re=-1.76, span=0.1, coloring="trap").json()["period"] == 3


@pytest.mark.parametrize("more, step", [
    ({}, lambda z: z - (z**3 - 1) / (3 * z**2)),
    (dict(formula="z - (z^3 - 4*z)/(3*z^2 - 4)", start="c", converge=1e-6),
     lambda z: z - (z**3 - 4 * z) / (3 * z**2 - 4))], ids=["newton", "a root of 0"])
def test_each_root_has_its_colour(daemon, more, step):
    z = points(NEWTON)
    for _ in range(60):
        z = step(z)
    assert abs(draw(daemon, NEWTON, value="0.3 + real(z)/9 + imag(z)/5", **more) -
               gray(0.3 + z.real / 9 + z.imag / 5)).max() < 3e-5

    png = daemon.get("/v1/render", coloring="root", **NEWTON | more | dict(palette="hue")).ok().body
    light = decoded(levels_of(png))
    hues = light / light.max(-1, keepdims=True)
    roots = np.unique(z.round(3) + 0)
    colours = [np.median(hues[z.round(3) == root], 0) for root in roots]
    assert len(roots) == 3
    for root, colour, other in zip(roots, colours, np.roll(colours, 1, 0)):
        assert abs(hues[z.round(3) == root] - colour).max() < 1e-3 < 0.3 < abs(colour - other).max()
    assert light.max(-1).min() < 0.5 < 0.9 < light.max()


def test_a_named_formula_opens_on_its_whole_set(daemon):
    row = {each["name"]: each for each in daemon.get("/v1/formulas").json()["formulas"]}["nova"]
    view = dict(formula="nova", width=8, height=8, iterations=50)
    place = {name: row["view"][name] for name in ("re", "im", "span")}
    assert (picture_of(daemon.get("/v1/render", **view).ok().body) ==
            picture_of(daemon.get("/v1/render", **view | place).ok().body))
