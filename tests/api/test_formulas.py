"""`formula` and `stretch` as parameters: their spelling, and everywhere that they travel."""

import io
import json
import urllib.parse

import numpy as np
import pytest
from PIL import Image

from exact_formulas import NAMES, FormulaPlane
from harness import ROOT, picture_of
from jobs import result_of, submit

SMALL = dict(width=24, height=16, iterations=60)
CHAOS = dict(re=0.22, im=-1.08)  # in the hull, where orbits stay bounded and never repeat
SKEWED = next(case["view"] for case in
              map(json.loads, (ROOT / "tests/formula-counts.jsonl").read_text().splitlines())
              if case["name"] == "ship-1e100") | dict(width=24, height=16)


def counts(daemon, **params):
    return daemon.get("/v1/render", format="npy", **SMALL | params).array()


def query_of(png):
    return dict(urllib.parse.parse_qsl(Image.open(io.BytesIO(png)).text["mandeld"]))


@pytest.mark.parametrize("params, words", [
    (dict(formula="ship"), ["step 1", "'ship'", "burning-ship"]),
    (dict(formula="tricorn,"), ["step 2", "empty"]),
    (dict(formula="tricorn:1"), ["2 to 16"]),
    (dict(formula="tricorn:17"), ["2 to 16"]),
    (dict(formula="tricorn:2.5"), ["whole number"]),
    (dict(formula="tricorn celtic"), ["comma", "celtic"]),
    (dict(formula=",".join(["tricorn"] * 17)), ["16 steps"]),
    (dict(formula="absx sqr"), ["end in 'add'"]),
    (dict(formula="absx add"), ["degree is 1"]),
    (dict(formula="sqr sqr sqr sqr sqr add"), ["degree", "16"]),
    (dict(formula="mul add"), ["store"]),
    (dict(formula="sqr rot{3} add"), ["rot{3}", "opcodes"]),
    (dict(stretch="2"), ["stretch", "S,ANGLE"]),
    (dict(stretch="0,10"), ["stretch", "1e-09"]),
    (dict(stretch="-2,10"), ["stretch"]),
    (dict(stretch="2,1e999"), ["stretch"]),
], ids=str)
def test_a_mistake_is_named(daemon, params, words):
    detail = daemon.get("/v1/render", **SMALL, **params).problem(400)
    assert all(word in detail for word in words), detail


@pytest.mark.parametrize("given, shortest", [
    ("negx absx absy sqr add", "burning-ship"),
    (" Tricorn:3 , tricorn:3", "tricorn:3"),
    ("store store negy negy sqr mul absx add,mandelbrot:2", "celtic:3,mandelbrot"),
    ("absy  store sqr add", "absy sqr add"),
    ("store " + "negx absy mul " * 15 + "add", "store " + "absy negx mul " * 15 + "add")])
def test_a_png_has_the_shortest_spelling_and_draws_itself_again(daemon, given, shortest):
    png = daemon.get("/v1/render", formula=given, stretch="1.5e+0,20", **SMALL).ok().body
    assert query_of(png)["formula"] == shortest
    again = daemon.post_files("/v1/render", {"location": png}).ok().body
    assert picture_of(again) == picture_of(png)


def test_the_defaults_are_the_plain_picture(daemon):
    plain = daemon.get("/v1/render", shading="relief", **SMALL).ok()
    spelt = daemon.get("/v1/render", formula="sqr add,mandelbrot", stretch="1,33", shading="relief",
                       **SMALL)
    np.testing.assert_array_equal(spelt.pixels(), plain.pixels())
    assert not {"formula", "stretch"} & set(query_of(plain.body))


def test_each_listed_formula_fits_its_opening_view(daemon):
    formulas = daemon.get("/v1/formulas").ok().json()["formulas"]
    formulas = [each for each in formulas if "start" not in each]
    assert [each["name"] for each in formulas] == list(NAMES)
    for each in formulas:
        inside = counts(daemon, formula=each["name"], width=96, height=72, **each["view"]) == 0
        rows = np.flatnonzero(inside.any(axis=1))
        assert rows[-1] - rows[0] > 30 and inside.sum() == inside[1:-1, 1:-1].sum(), each["name"]


@pytest.mark.parametrize("formula", ["mandelbrot:5", "mandelbrot:7,tricorn,mandelbrot:3"])
def test_smooth_values_have_no_bands(daemon, formula):
    """If they do not depend on where an orbit is stopped, they cannot jump where the count does."""
    near, far = (counts(daemon, formula=formula, field="smooth", re=0, bailout=bailout,
                        precision="f64") for bailout in (256, 1e6))
    assert (counts(daemon, formula=formula, re=0) != counts(daemon, formula=formula, re=0,
                                                            bailout=1e6)).mean() > 0.2
    assert np.nanmax(abs(near - far)) < 1e-3


@pytest.mark.parametrize("view, limit", [(dict(span=3), 65536), (dict(span=0.02), 4096)])
def test_auto_does_not_wait_for_chaos_to_end(daemon, view, limit):
    reply = daemon.get("/v1/render", formula="burning-ship", width=2, height=2, **view, **CHAOS)
    assert f"iterations={limit}," in reply.ok().headers["Mandeld-Render"]


def test_a_tile_and_a_movie_frame_are_renders(daemon):
    style = dict(formula="burning-ship,tricorn:3", iterations=50, cycle=20)
    np.testing.assert_array_equal(
        daemon.get("/v1/tiles/1/0/1.png", **style).pixels(),
        daemon.get("/v1/render", re=-1.5, im=-1, span=2, width=256, height=256, **style).pixels())
    view = SKEWED | dict(stretch="auto", cycle=500)
    first, last = (daemon.get("/v1/movie", seconds=1, fps=3, frames=frame, format="png", **view)
                   for frame in (0, 2))
    assert query_of(first.body)["stretch"] == "1,0" and query_of(last.body)["stretch"] != "auto"
    np.testing.assert_array_equal(last.pixels(), daemon.get("/v1/render", **view).pixels())


def test_a_tour_gets_the_stretch_of_its_deepest_key(daemon):
    place = {name: SKEWED[name] for name in ("re", "im", "span")}
    rest = {name: value for name, value in SKEWED.items() if name not in place}
    keys = json.dumps([place | dict(at=1), dict(at=2, span=3)])
    tour = rest | dict(keyframes=keys, stretch="auto", cycle=500, fps=1, frames=1)
    alone = daemon.get("/v1/render", **SKEWED | dict(stretch="auto", cycle=500)).ok()
    chosen = query_of(alone.body)["stretch"]
    frame, movie = (daemon.get("/v1/movie", format=each, **tour).ok() for each in ("png", "y4m"))
    assert query_of(frame.body)["stretch"] == chosen
    assert all(f'stretch="{chosen}"' in each.headers["Mandeld-Render"] for each in (frame, movie))


def test_a_job_keeps_its_formula_and_stretch(daemon):
    view = SMALL | dict(formula="celtic:3,absy sqr add", stretch="1.7,35", re=0, im=0, span=2)
    drawn = result_of(daemon, submit(daemon, format="npy", precision="f64", **view)).array()
    plane = FormulaPlane(**view)
    assert (drawn == [[plane.count(x, y) for x in range(24)] for y in range(16)]).mean() > 0.99

    view = SKEWED | dict(stretch="auto", seconds=1, fps=2)
    movie = result_of(daemon, submit(daemon, "movie", **view))
    direct = daemon.get("/v1/movie", **view)
    assert movie.body == direct.ok().body
    assert "stretch=" in movie.headers["Mandeld-Render"] == direct.headers["Mandeld-Render"]


@pytest.mark.parametrize("turn", [{}, dict(rotate=50, flip="on", iterations="auto")], ids=str)
def test_auto_finds_the_stretch_that_the_places_finder_chose(daemon, turn):
    reply = daemon.get("/v1/render", **SKEWED | turn | dict(stretch="auto")).ok()
    chosen = query_of(reply.body)["stretch"]
    assert f'stretch="{chosen}"' in reply.headers["Mandeld-Render"]
    (factor, angle), (right_factor, right_angle) = (map(float, text.split(","))
                                                    for text in (chosen, SKEWED["stretch"]))
    assert factor == pytest.approx(right_factor, rel=0.05)
    assert (angle + turn.get("rotate", 0) - right_angle + 2) % 180 < 4


@pytest.mark.parametrize("view", [{}, dict(formula="tricorn:3", julia="0.3,0.5"),
                                  dict(formula="celtic", re=1e12)], ids=str)
def test_auto_leaves_alone_what_is_not_skewed(daemon, view):
    reply = daemon.get("/v1/render", stretch="auto", **SMALL, **view).ok()
    assert 'stretch="1,0"' in reply.headers["Mandeld-Render"]


def turn(degrees):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cosine, -sine], [sine, cosine]])


def skew(degrees, factor):
    return turn(degrees) @ np.diag([factor, 1 / factor]) @ turn(-degrees)


MIRROR = np.diag([1, -1])
KFR = ("Re: -0.5\nIm: -0.5\nZoom: 2\nIterations: 60\nFractalType: 1\nRotateAngle: 25\n"
       "StretchAngle: 70\nStretchAmount: 1\n")
F3 = ('location = { real = "-0.5", imag = "-0.5", zoom = "2" }\nbailout.iterations = 60\n'
      "[[formula]]\nabs_x = true\nabs_y = true\n"
      "[transform]\nrotate = 25.0\nstretch_angle = 70.0\nstretch_amount = 100.0\n")


# Each matrix is that program's map from a pixel's offset, with y up, to its offset in the plane.
@pytest.mark.parametrize("text, matrix", [
    (KFR, skew(70, 2) @ turn(25) @ MIRROR),
    (KFR + "ImagPointsUp: 1\n", MIRROR @ skew(70, 2) @ turn(25) @ MIRROR),
    (F3, turn(25) @ skew(70, 2)),
    (F3 + "reflect = true\n", turn(-25) @ skew(70, 2) @ MIRROR),
], ids=range(4))
def test_a_stretched_file_lies_as_in_its_program(daemon, text, matrix):
    drawn = daemon.post_files("/v1/render", {"location": text.encode()}, format="npy",
                              precision="f64", **SMALL).array()
    plane = FormulaPlane(formula="burning-ship", re=-0.5, im=-0.5, span=2, **SMALL)
    right = [[plane.count(*MIRROR @ matrix @ [x - 11.5, 7.5 - y] + [11.5, 7.5]) for x in range(24)]
             for y in range(16)]
    assert (drawn == right).mean() > 0.99


@pytest.mark.parametrize("format", ["kfr", "f3"])
@pytest.mark.parametrize("formula, flip", [
    ("mandelbrot:12", "off"), ("buffalo:3", "on"), ("store absx absy mul sqr add", "on"),
    ("celtic:7,absy sqr negx sqr add,negy store absx sqr mul mul add", "off")])
def test_a_saved_place_keeps_its_formula_and_stretch(daemon, format, formula, flip):
    view = dict(formula=formula, flip=flip, stretch="1.7,35", rotate=-20, re=0, span=2, **SMALL)
    saved = daemon.get("/v1/location", format=format, **view).ok()
    assert not {"formula", "stretch"} & set(saved.headers.get("Mandeld-Ignored", "").split(", "))
    drawn = daemon.post_files("/v1/render", {"location": saved.body}, format="npy", **SMALL).array()
    assert (drawn == counts(daemon, **view)).mean() > 0.99


def test_what_kalles_fraktaler_has_no_formula_for_is_named(daemon):
    saved = daemon.get("/v1/location", format="kfr", formula="store sqr absx mul add",
                       stretch="auto").ok()
    assert saved.headers["Mandeld-Ignored"] == "formula"


def test_a_saved_place_gets_the_stretch_that_auto_chooses(daemon):
    view = SKEWED | dict(stretch="auto")
    saved = daemon.get("/v1/location", format="f3", **view).ok().body
    read = daemon.post("/v1/location", saved).json()
    chosen = daemon.get("/v1/resolve", **view).json()
    assert np.allclose(*(np.array(each["stretch"].split(","), float) for each in (read, chosen)))
