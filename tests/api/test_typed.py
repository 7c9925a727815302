"""Typed formulas as parameters: their spelling, and everywhere that they travel."""

import io
import json
import math

import numpy as np
import pytest
from PIL import Image

from exact_typed import TypedPlane
from harness import ROOT, picture_of
from jobs import result_of, submit

SMALL = dict(width=24, height=16, iterations=100)
CASES = {case["name"]: case["view"] for case in
         map(json.loads, (ROOT / "tests/typed-counts.jsonl").read_text().splitlines())}
CUBIC = dict(formula="z^3 - 0.75*z + c", start="0.25 + 0.25", converge="1e-4", re="0", span="3")


def field(daemon, **params):
    return daemon.get("/v1/render", format="npy", **SMALL | params).array()


def query_of(png):
    return Image.open(io.BytesIO(png)).text["mandeld"]


@pytest.mark.parametrize("params, words", [
    (dict(formula="z^2 c"), ["formula, column 5", "operator"]),
    (dict(start="z"), ["start, column 1", "'z'"]),
    (dict(converge="1e-13"), ["converge", "1e-12"]),
    (dict(bailout="1"), ["off or a number"]),
    (dict(formula="nova:3"), ["nova takes no power"]),
    pytest.param(dict(formula="store " + "absx mul " * 15 + "add", bailout="off"), ["many folds"],
                 id="folds"),
    (dict(formula="abs(z)^2/c + 1", stretch="auto"), ["stretch=auto"]),
], ids=str)
def test_a_mistake_is_named(daemon, params, words):
    detail = daemon.post_json("/v1/render", SMALL | params).problem(400)
    assert all(word in detail for word in words), detail


def test_a_plus_in_a_url_is_a_plus(daemon):
    right = field(daemon, formula="z^3 + 1e-1*sin(z) + c", start="c + 1")
    for formula in "z^3+1e-1*sin(z)+c", "z^3%20+%20.01e+1*sin+(z)+%2B+c":
        reply = daemon.get(f"/v1/render?formula={formula}&start=c+1&format=npy&width=24&height=16"
                           "&iterations=100")
        np.testing.assert_array_equal(reply.array(), right)


@pytest.mark.parametrize("text, name", [("c + z*z", ""), ("abs(z)^3 + c", "burning-ship:3"),
                                        ("sqr(conj(z)) + c", "tricorn"),
                                        ("abs(z^5) + c", "buffalo:5")])
def test_a_power_between_folds_is_its_name(daemon, text, name):
    typed, named = (daemon.get("/v1/render", **SMALL, formula=each).ok().body
                    for each in (text, name or "mandelbrot"))
    assert picture_of(typed) == picture_of(named) and "precision=f32" in query_of(typed)


@pytest.mark.parametrize("formula", ["celtic:3", "perpendicular", "store absy negx mul negy add"])
def test_opcodes_take_a_start(daemon, formula):
    """From z₁ = c, every count is one less."""
    plain = field(daemon, formula=formula, precision="f64", iterations=21)
    later = field(daemon, formula=formula, start="c", iterations=20)
    np.testing.assert_array_equal(later + (later > 0), plain)


def test_a_name_is_its_row(daemon):
    rows = [each for each in daemon.get("/v1/formulas").json()["formulas"] if "start" in each]
    assert len(rows) == 6
    for row in rows:
        known = CASES[f"{row['name']}-1e-2"]
        known = known | dict(converge="1e-6") if "converge" in known else known
        spelt = {key: row[key] for key in ("start", "converge", "bailout")}
        assert spelt == {"start": "0", "converge": "off", "bailout": "256"} | {
            key: known[key] for key in spelt if key in known}
        np.testing.assert_array_equal(
            field(daemon, formula=row["name"], **row["view"]),
            field(daemon, formula=known["formula"], **spelt, **row["view"]))


@pytest.mark.parametrize("params", [CUBIC, dict(formula="nova", shading="relief"),
                                    dict(formula="tricorn,celtic:3", start="c/4")], ids=str)
def test_a_picture_holds_its_formula(daemon, params):
    png = daemon.get("/v1/render", **SMALL | params).ok().body
    for again in (daemon.get("/v1/render?" + query_of(png)), daemon.post("/v1/render", png),
                  result_of(daemon, submit(daemon, "render", **SMALL | params))):
        assert picture_of(again.ok().body) == picture_of(png)
    other = daemon.post("/v1/render", png, formula="tricorn").ok().body
    assert "start" not in query_of(other) and "bailout=256" in query_of(other)


@pytest.mark.parametrize("path, params, word", [
    ("/v1/location", dict(format="kfr"), "Kalles Fraktaler"),
    ("/v1/location", dict(format="f3"), "Fraktaler 3"), ("/v1/minibrot", {}, "minibrot")])
def test_what_lacks_the_formula_says_so(daemon, path, params, word):
    assert word in daemon.get(path, formula="lambda", **params).problem(400)


@pytest.mark.threads
def test_tiles_and_movies_show_the_same_picture(daemon):
    look = dict(iterations=50, cycle=30) | {key: CUBIC[key] for key in
                                            ("formula", "start", "converge")}
    whole = daemon.get("/v1/render", re=0, span=4, width=256, height=256, **look).pixels()
    np.testing.assert_array_equal(daemon.get("/v1/tiles/0/0/0.png", center="0,0", **look).pixels(),
                                  whole)
    deep = CASES["lambda-1e-30"] | dict(width=16, height=8, cycle=30)
    last = daemon.get("/v1/movie", seconds=1, fps=3, frames="2-2", format="png", **deep).pixels()
    np.testing.assert_array_equal(last, daemon.get("/v1/render", **deep).pixels())


@pytest.mark.parametrize("name", ["nova-1e-30", "phoenix-1e-30", "folded-1e-30", "magnet-1e-2"])
def test_smooth_values_and_distances(daemon, name):
    view = CASES[name] | dict(width=5, height=3)
    plane = TypedPlane(**view)
    counts, smooth, distance = (field(daemon, field=each, **view)
                                for each in ("count", "smooth", "distance"))
    y, x = np.argwhere(counts)[-1]

    def growing(x, y):
        """The last two of z, or of the reciprocal of its change."""
        *_, a, b, c = plane.orbit(x, y)
        return (b, c, plane.bailout) if abs(c) > plane.bailout else (
            1 / (b - a), 1 / (c - b), 1 / plane.converge)

    before, after, radius = (math.log2(math.log2(2 + abs(w) ** 2)) for w in growing(x, y))
    assert smooth[y, x] == pytest.approx(counts[y, x] - 1 + (radius - before) / (after - before),
                                         abs=1e-4)
    h, size = 2 ** -40, abs(growing(x, y)[1])
    slope = math.hypot(*((abs(growing(x + dx, y + dy)[1]) - size) / h
                         for dx, dy in [(h, 0), (0, h)]))
    assert distance[y, x] == pytest.approx(float(size) * math.log(size) / slope, rel=1e-3)

    place = plane.view_at(x, y, 1)
    formula = {key: view[key] for key in view if key in ("formula", "start", "converge", "bailout")}
    point = daemon.get("/v1/point", re=place["re"], im=place["im"], **formula).json()
    assert point["count"] == counts[y, x]
    assert point["smooth"] == pytest.approx(smooth[y, x], abs=1e-4)
    assert float(point["distance"]) == pytest.approx(distance[y, x] * float(plane.pitch), rel=1e-3)
    assert complex(*point["orbit"][3]) == pytest.approx(complex(plane.orbit(x, y)[3]))


@pytest.mark.parametrize("precision", ["f64", "perturb"])
@pytest.mark.parametrize("formula", [
    dict(formula="magnet"), dict(formula="magnet", converge="1e-12"),
    dict(formula="z - (z^3 - 1)/(3*z^2) + 1e-3*conj(z - 1)^2", start="c", converge="1e-10"),
    dict(formula="z*(z^3 + 2)/(2*z^3 + 1)", start="c", converge="1e-5"),
], ids=["magnet", "finest", "folded", "Halley"])
def test_a_change_that_is_lost_to_rounding_makes_no_noise(daemon, formula, precision):
    """Out here, the last change of an orbit is a power of the one before."""
    view = formula | dict(re=6, im=1, span=0.002, width=2000, height=1, precision=precision)
    distance, smooth = (field(daemon, field=each, **view)[0] for each in ("distance", "smooth"))
    assert abs(np.diff(np.log(distance))).max() < 0.1
    assert abs(np.diff(smooth, 2)).max() < 0.01
    point = daemon.get("/v1/point", re=6, im=1, **formula).json()
    assert float(point["distance"]) == pytest.approx(distance[1000] * 0.002, rel=0.01)


@pytest.mark.parametrize("view", [dict(formula="sine", julia="1,0", span=6),
                                  dict(formula="lambda", julia="1e-9,0", span="1e-30")], ids=str)
def test_auto_ends_where_orbits_never_repeat(daemon, view):
    """One has a parabolic point, and in the other offsets shrink for ever."""
    assert field(daemon, re=0, **view | dict(iterations="auto", width=8, height=6))[2, 3] == 0


def test_a_point_inside_has_a_period(daemon):
    hybrid = dict(formula="mandelbrot,mandelbrot,tricorn", start="0.1", re=-1)
    assert daemon.get("/v1/point", **hybrid).json()["period"] == 6
    assert daemon.get("/v1/point", formula="lambda", re=3.2).json()["period"] == 2
