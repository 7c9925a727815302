"""Colours, formats and the values that `auto` chooses."""

import colorsys
import io
import urllib.parse

import numpy as np
import pytest
from PIL import Image

from harness import picture_of

SIZE = dict(width=64, height=36)


def picture(daemon, **params):
    return daemon.get("/v1/render", **SIZE | params).pixels().astype(int)


def field(daemon, **params):
    return daemon.get("/v1/render", format="npy", **SIZE | params).array()


def chosen(daemon, **params):
    header = daemon.get("/v1/render", **SIZE | params).ok().headers["Mandeld-Render"]
    return dict(member.split("=") for member in header.split(", "))


def linear(srgb):
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def srgb(light):
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


@pytest.mark.parametrize("curve, power", [("root", 0.5), ("linear", 1)])
@pytest.mark.parametrize("coloring, values", [("smooth", "smooth"), ("bands", "count")])
def test_hue_is_the_colour_wheel(daemon, curve, power, coloring, values):
    value = np.nan_to_num(field(daemon, field=values).astype(float))
    wheel = np.vectorize(colorsys.hsv_to_rgb)(((value / 7) ** power - 0.2) % 1, 1.0, 1.0)
    expected = np.dstack(wheel) * 255 * (value > 0)[..., None]
    actual = picture(daemon, palette="hue", cycle=7, offset=-0.2, curve=curve, coloring=coloring)
    assert abs(actual - expected).max() <= 1.5


def test_every_level_survives_linear_light(daemon):
    for level in [1, 2, 10, 11, 127, 254, 255]:
        flat = picture(daemon, re=3, palette=f"{level:02x}0080", samples=1 + level % 3, span=1)
        assert (flat == [level, 0, 128]).all()


def test_hex_colours_may_be_written_in_several_ways(daemon):
    assert np.array_equal(picture(daemon, palette="#000000, #FF8800"),
                          picture(daemon, palette="000,f80"))


def test_palettes_differ_and_leave_the_inside_black(daemon):
    names = [palette["name"] for palette in daemon.get("/v1/palettes").json()["palettes"]]
    pictures = [picture(daemon, palette=name) for name in names]
    assert len({each.tobytes() for each in pictures}) == len(names) >= 8
    inside = field(daemon) == 0
    assert inside.any() and not any(each[inside].any() for each in pictures)


@pytest.mark.parametrize("samples", [2, 3, 8])
def test_samples_average_in_linear_light(daemon, samples):
    fine = picture(daemon, width=64 * samples, height=36 * samples)
    mean = linear(fine / 255).reshape(36, samples, 64, samples, 3).mean(axis=(1, 3))
    assert abs(picture(daemon, samples=samples) - srgb(mean) * 255).max() <= 1.01


def test_distance_shading_darkens_only_what_is_near_the_set(daemon):
    shaded = picture(daemon, palette="ffffff", shading="distance")[..., 0]
    distance = field(daemon, field="distance")
    assert shaded[distance > 10].min() >= 254 and shaded[distance < 0.05].max() < 100


@pytest.mark.parametrize("turn", [{}, {"rotate": 130}, {"flip": "on"}])
def test_relief_is_lit_from_the_top_left(daemon, turn):
    ground = picture(daemon, palette="808080", shading="relief", julia="0,0", re=0, span=4, **turn)
    assert ground[10, 24, 0] > ground[25, 39, 0] + 20


def test_dat_holds_columns_from_the_bottom_up(daemon):
    width, height, rgb = daemon.get("/v1/render", format="dat", im=0.3, **SIZE).body.split(b"\n", 2)
    assert (width, height) == (b"64", b"36")
    columns = np.frombuffer(rgb, np.uint8).reshape(64, 36, 3)
    assert np.array_equal(columns.transpose(1, 0, 2)[::-1], picture(daemon, im=0.3))


def test_auto_is_not_black_for_want_of_iterations(daemon):
    counts = field(daemon, re=-0.75, im=0.0001, span="1e-9")
    assert (counts > 0).mean() > 0.95 and abs(np.median(counts) - 31400) < 100


@pytest.mark.parametrize("c", ["-0.75,0.0005", "0.2500004,0"])
def test_auto_waits_for_a_julia_set_with_no_interior(daemon, c):
    assert (field(daemon, julia=c, re=0) > 0).mean() > 0.98


@pytest.mark.huge
@pytest.mark.parametrize("re", [-0.75, 0.25])
@pytest.mark.parametrize("span", ["1e-12", "1e-20", "1e-500"])
def test_auto_knows_that_the_cusp_and_the_neck_are_black(daemon, re, span):
    assert chosen(daemon, re=re, span=span)["iterations"] == "4096"


@pytest.mark.parametrize("re, im, count", [(-0.75, 0.0001, 31400), (0.25000001, 0, 31400)])
def test_auto_finds_the_ways_out_beside_them(daemon, re, im, count):
    assert abs(np.median(field(daemon, re=re, im=im, span="1e-20")) - count) < 100


def test_auto_gives_up_on_points_that_are_never_decided(daemon):
    assert int(chosen(daemon, julia="0.25,0", re=0)["iterations"]) < 100000


def test_auto_stops_at_max_iterations(start_daemon):
    limited = start_daemon(max_iterations=5000)
    assert chosen(limited, re=-0.75, im=0.0007, span="1e-9")["iterations"] == "5000"
    assert not limited.get("/v1/render", re=-0.75, im=0.0001, span="1e-9", width=4, height=4,
                           format="npy").array().any()


@pytest.mark.parametrize("place", [{}, dict(re=-0.7436438870371, im=0.1318259042, span=1e-6)])
def test_auto_ignores_resolution_samples_and_crop(daemon, place):
    others = [{}, dict(width=320, height=180), dict(samples=3), dict(crop="1,2,3,4")]
    choices = [chosen(daemon, **place | other) for other in others]
    assert len({(choice["iterations"], choice["cycle"]) for choice in choices}) == 1


@pytest.mark.parametrize("params", [
    dict(zoom="1e+1", re="-0.7500000000000000000000001", palette="#102030, #ffeedd", offset=0.25),
    dict(bbox="-1,0,0,0.3", rotate=10, samples=2, shading="relief", crop="3,4,20,10"),
    dict(julia="-0.8,+0.156", re=0, coloring="bands", bailout=2)])
def test_a_png_holds_the_query_that_reproduces_it(daemon, params):
    png = daemon.get("/v1/render", **SIZE | params).ok().body
    query = Image.open(io.BytesIO(png)).text["mandeld"]
    saved = dict(urllib.parse.parse_qsl(query))
    assert "auto" not in saved.values()
    assert saved.get("re") == (str(params["re"]) if "re" in params else None)
    assert picture_of(daemon.get(f"/v1/render?{query}").ok().body) == picture_of(png)


@pytest.mark.parametrize("params", [
    dict(), dict(re=0, im=1, span="1e-20", precision="fast", coloring="histogram", quantiles=4),
    dict(formula="burning-ship", re=-1.76, im=-0.03, span="1e-4", stretch="auto", rotate=10)])
def test_resolve_says_what_render_chooses(daemon, params):
    drawn = daemon.get("/v1/render", **SIZE | params).ok()
    resolved = daemon.get("/v1/resolve", **SIZE | params).ok()
    for header in "Mandeld-Render", "Mandeld-Probe":
        assert resolved.headers[header] == drawn.headers[header]
    again = daemon.get("/v1/render", **resolved.json()).ok()
    assert "Mandeld-Probe" not in again.headers and np.array_equal(again.pixels(), drawn.pixels())
    assert daemon.get("/v1/resolve", **resolved.json()).json() == resolved.json()


def test_parameters_override_a_location(daemon):
    saved = daemon.get("/v1/render", bbox="-1,0,0,0.5", iterations=90, cycle=9, crop="0,0,5,5",
                       width=64, height=32).ok().body
    moved = daemon.post_files("/v1/render", {"location": saved}, zoom="4e6")
    assert "precision=f64" in moved.ok().headers["Mandeld-Render"]
    assert np.array_equal(moved.pixels(), picture(daemon, re=-0.5, im=0.25, span="1e-6", height=32,
                                                  iterations=90, cycle=9))


@pytest.mark.parametrize("params, status, words", [
    (dict(re="1,5"), 400, "re must be a decimal"), (dict(im="nan"), 400, "im must"),
    (dict(re="0x10"), 400, "re must"), (dict(span="1e"), 400, "span must"),
    (dict(span=0), 400, "greater than 0"), (dict(zoom=-1), 400, "zoom must"),
    (dict(span=1, zoom=1), 400, "span and zoom"), (dict(zoom=1, bbox="0,0,1,1"), 400, "bbox"),
    (dict(bbox="1,0,0,1"), 400, "left < right"), (dict(bbox="0,0,1"), 400, "four numbers"),
    (dict(julia="1"), 400, "re,im"), (dict(anchor="a,b"), 400, "anchor"),
    (dict(re="1e200"), 400, "re must be within"), (dict(width=0), 400, "width"),
    (dict(crop="60,0,5,5"), 400, "64 by 36"), (dict(crop="-1,0,5,5"), 400, "crop"),
    (dict(samples=9), 400, "from 1 to 8"), (dict(bailout=1), 400, "bailout"),
    (dict(palette="fiery"), 400, "ember"), (dict(field="smooth"), 400, "format=npy"),
    (dict(widht=5), 400, "width"), (dict(location="/etc/hostname"), 400, "must be a file"),
    (dict(span="1e-1000001"), 422, "max-digits"), (dict(span="1e-" + "9" * 400), 422, "max-digits"),
    (dict(height=2**20 + 1), 422, "1048576"), (dict(iterations=2**53 + 2), 422, "max-iterations"),
    (dict(width=2**20, height=2**20), 422, "max-pixels")])
def test_refusals_name_the_cause(daemon, params, status, words):
    assert words in daemon.get("/v1/render", **SIZE | params).problem(status)
