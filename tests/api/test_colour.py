"""Colourings, curves, shading, the interior and dither, beside NumPy."""

import io
import urllib.parse

import numpy as np
import pytest
from PIL import Image

from colours import VIEW, Orbits, decoded, encoded, gray, levels_of
from harness import DEVICES, operate, picture_of, pixels_of, run

CURVES = {"root": np.sqrt, "linear": abs, "log": np.log1p, "cube-root": np.cbrt,
          "fourth-root": lambda v: v ** 0.25, "log-log": lambda v: np.log1p(np.log1p(v)),
          "atan": np.arctan}
LOOKS = [
    dict(coloring="distance"),
    dict(coloring="histogram", samples=2, interior="204060"),
    dict(coloring="stripes", curve="log", dither="on"),
    dict(shading="distance,relief", light=20, strength=1.5, samples=3, rotate=30),
    dict(coloring="gradient", differences="traditional", shading="slopes", blend="sine", samples=2,
         waves="h:100,s:-70,b:37,palette", phase=0.5, curve="cube-root", density=3, shift=2),
    dict(value="sqrt(smooth)/3+sin(arg(z))/9-log(distance)", jitter="on", samples=2),
]
SPIRAL = dict(re="0", im="1", width=64, height=48)  # alike at every depth


def draw(daemon, view=VIEW, **params):
    return levels_of(daemon.get("/v1/render", bits=16, **view | params).ok().body)


def assert_near(got, expected, where, tolerance=1 / 65535):
    """But for a few unstable samples."""
    assert np.quantile(abs(got - expected)[where], 0.99) <= tolerance


@pytest.mark.parametrize("curve", CURVES)
def test_a_curve_to_the_last_of_16_bits(daemon, curve):
    orbits, f = Orbits(), CURVES[curve]
    got = draw(daemon, palette="gray", curve=curve, cycle=7, density=1.5, shift=2, offset=-0.3)
    assert_near(got[..., 0], gray(1.5 * f(orbits.smooth + 2) / f(7) - 0.3), orbits.escaped, 2e-5)


@pytest.mark.parametrize("curve, cycle", [("linear", 50), ("root", 1e-6), ("log", 1e-5),
                                          ("cube-root", 1e-9)])
def test_large_values_keep_their_fraction(daemon, curve, cycle):
    orbits, f, shift = Orbits(), CURVES[curve], 123456789
    got = draw(daemon, palette="gray", curve=curve, cycle=cycle, shift=shift)
    assert_near(got[..., 0], gray(f(orbits.smooth + shift) / f(cycle)), orbits.escaped, 3e-4)


def test_samples_are_averaged_in_linear_light_with_the_interior(daemon):
    orbits = Orbits(samples=3)
    light = np.where(orbits.escaped, decoded(gray(abs(orbits.smooth / 20) ** 0.5)), decoded(0.4))
    expected = encoded(light.reshape(48, 3, 64, 3).mean((1, 3)))
    got = draw(daemon, palette="gray", cycle=20, samples=3, interior="#666")
    assert_near(got[..., 1], expected, expected >= 0, 2e-5)


@pytest.mark.parametrize("style", [{}, dict(coloring="bands", curve="linear", samples=2),
                                   dict(shading="distance"), dict(shading="relief", rotate=70),
                                   dict(shading="relief", flip="on", samples=2)])
def test_an_interior_colour_changes_nothing_else(daemon, style):
    plain = daemon.get("/v1/render", **VIEW | style).pixels().astype(int)
    other = daemon.get("/v1/render", interior="000001", **VIEW | style).pixels()
    assert abs(plain - other).max() == 1 and (plain == other)[..., :2].all()
    inside = ~Orbits().escaped
    assert (daemon.get("/v1/render", interior="12ab34", **VIEW).pixels()[inside] ==
            (0x12, 0xab, 0x34)).all()


@pytest.mark.parametrize("style", [
    {}, dict(coloring="bands", curve="linear", samples=3, interior="204060"),
    dict(shading="distance", precision="perturb32"), dict(shading="relief", stretch="3,20"),
    dict(shading="distance,relief", light=20, strength=2, samples=2, formula="celtic:3,tricorn"),
], ids=str)
def test_the_colour_kernel_gives_the_pixels_of_the_inlined_function(daemon, style):
    """A phase needs the colour kernel, and this one is too small to move any sample."""
    inlined = daemon.get("/v1/render", **VIEW | style).pixels()
    for nothing in dict(phase=1e-30), dict(shift=1e-12):
        assert np.array_equal(daemon.get("/v1/render", **VIEW | style | nothing).pixels(), inlined)


def test_a_critical_point_outside_a_julia_set_is_not_shaded_as_near_it(daemon):
    view = dict(julia="0.5,0.5", re=0, im=0, width=5, height=5, palette="fff", shading="distance")
    assert draw(daemon, view)[2, 2].min() == 1


def test_distance_is_alike_at_every_depth_and_size(daemon):
    orbits = Orbits()
    octaves = np.log2(1 + 2**-5 / (abs(orbits.de) / 48 + 2**-19))
    assert_near(draw(daemon, coloring="distance", palette="gray")[..., 0],
                gray(np.sqrt(octaves / 16)), orbits.escaped, 2e-5)

    # Around i, the set repeats itself every 8 steps of |4 + 4i| and its eighth of a turn.
    shallow, deep = (draw(daemon, SPIRAL, coloring="distance", zoom=2**(20 * k)) for k in (1, 60))
    assert np.median(abs(shallow - deep)) < 1e-3 < shallow.std()
    finer = draw(daemon, SPIRAL, coloring="distance", zoom=2**20, width=192, height=144)
    assert np.median(abs(shallow - finer[1::3, 1::3])) < 1e-4


@pytest.mark.parametrize("view", [VIEW, SPIRAL | dict(span="1e-400")])
def test_histogram_gives_each_colour_an_equal_area(daemon, view):
    view = view | dict(width=160, height=120)
    smooth = daemon.get("/v1/render", format="npy", field="smooth", **view).array()
    escaped = ~np.isnan(smooth)
    rank = smooth[escaped].argsort().argsort() / escaped.sum()
    got = draw(daemon, view, coloring="histogram", palette="gray")[escaped][:, 0]
    assert np.quantile(abs(got - gray(rank - 0.5)), 0.99) < 0.04


def test_quantiles_can_be_given(daemon):
    orbits = Orbits()
    got = draw(daemon, coloring="histogram", palette="gray", quantiles="0,4,10,200", cycle=50)
    rank = np.interp(orbits.smooth, [0, 4, 10, 200], np.linspace(0, 1, 4))
    assert_near(got[..., 0], gray(2 * rank), orbits.escaped, 2e-5)


@pytest.mark.parametrize("formula", ["mandelbrot", "tricorn:3", "burning-ship",
                                     "celtic:3,mandelbrot,buffalo:5"])
def test_stripes_have_no_seams_where_the_count_changes(daemon, formula):
    view = dict(re=1.5, im=-49.9, span=100, width=4000, height=200000, crop="0,0,4000,1",
                iterations=50, formula=formula, palette="gray", cycle=100, precision="f64")
    counts = daemon.get("/v1/render", format="npy", **view).array()[0]
    stripes = draw(daemon, view, coloring="stripes")[0, :, 0] - draw(daemon, view)[0, :, 0]
    steps = abs(np.diff(stripes))
    seams = np.flatnonzero((np.diff(counts) != 0) & (counts[:-1] < 8) & (counts[:-1] > 0))
    assert len(seams) > 1 and np.ptp(stripes) > 0.1
    assert (steps[seams] < 0.002 + 1.5 * np.maximum(steps[seams - 1], steps[seams + 1])).all()


def test_stripes_are_alike_at_every_size(daemon):
    def stripes(times):
        view = VIEW | dict(width=64 * times, height=48 * times, palette="gray", cycle=100)
        middles = np.s_[times // 2::times, times // 2::times, 0]
        return (draw(daemon, view, coloring="stripes") - draw(daemon, view))[middles]

    # There the small picture, too, has samples enough for the stripes.
    resolved = Orbits().escaped & (abs(Orbits().de) > 5)
    small, large = stripes(5)[resolved], stripes(15)[resolved]
    assert resolved.sum() > 500 and abs(small - large).mean() < 0.1 * abs(large).mean()


def test_stripes_change_the_colour_about_as_much_in_a_long_palette(daemon):
    def change(rounds):
        look = dict(palette=",".join(["000,fff"] * rounds), curve="linear", cycle=100 * rounds)
        return abs(draw(daemon, coloring="stripes", **look) - draw(daemon, **look)).mean()

    assert change(64) == pytest.approx(change(1), rel=0.3)


@pytest.mark.parametrize("light, turn", [(0, {}), (90, dict(rotate=40)), (200, dict(flip=True))])
def test_relief_is_bright_where_the_ground_faces_the_light(daemon, light, turn):
    orbits = Orbits(**turn)
    facing = np.cos(np.angle(orbits.de.conj()) - np.radians(light))
    got = decoded(draw(daemon, shading="relief", light=light, palette="888", **turn)[..., 0])
    lit = got / decoded(8 / 15) - 0.85
    clear = orbits.escaped & (abs(facing) > 0.1) & (abs(orbits.de) > 0.1)
    assert (np.sign(lit) == np.sign(facing))[clear].all()


def test_strength_scales_the_shadings_and_both_multiply(daemon):
    def gain(shading, **params):
        return decoded(draw(daemon, shading=shading, palette="888", **params)) / decoded(8 / 15)

    escaped = Orbits().escaped
    assert_near(gain("distance,relief"), gain("distance") * gain("relief"), escaped, 2e-4)
    assert_near(gain("relief,distance", strength=0), 1, escaped, 1e-4)
    for shading in "distance", "relief":
        weak, usual, strong = (abs(gain(shading, strength=s) - 1)[escaped].mean()
                               for s in (0.5, 1, 2))
        assert weak < usual < strong


def test_dither_keeps_the_mean_of_a_gentle_slope(daemon):
    view = dict(re=1.5, im=1, span=0.02, width=256, height=64, cycle=100)
    exact = draw(daemon, view) * 255
    banded, dithered = (daemon.get("/v1/render", dither=dither, **view).pixels()
                        for dither in ("off", "on"))

    def worst_patch(pixels):
        return abs((pixels - exact).reshape(4, 16, 16, 16, 3).mean((1, 3))).max()

    assert abs(dithered - exact).max() < 1
    assert worst_patch(dithered) < 0.05 and worst_patch(banded) > 0.3
    flat = daemon.get("/v1/render", dither="on", palette="01fe80", **view).pixels()
    assert (flat == (1, 254, 128)).all()


@pytest.mark.plain
@pytest.mark.parametrize("view", [VIEW, SPIRAL | dict(span="1e-40")])
@pytest.mark.parametrize("look", LOOKS)
def test_a_pixel_depends_only_on_the_request(daemon, look, view):
    png = daemon.get("/v1/render", bits=16, **view | look).ok().body
    whole = levels_of(png)
    assert np.array_equal(draw(daemon, view, crop="7,30,20,18", **look), whole[30:, 7:27])
    portable = operate("render", "cpu:portable", bits=16, **view | look)
    assert np.array_equal(levels_of(portable), whole)
    assert np.array_equal(levels_of(daemon.post("/v1/render", png).ok().body), whole)
    query = dict(urllib.parse.parse_qsl(picture_of(png)[1]))
    assert picture_of(daemon.get("/v1/render", **query).ok().body) == picture_of(png)

    dat = daemon.get("/v1/render", format="dat", **view | look).ok().body
    columns = np.frombuffer(dat[-3 * 64 * 48:], np.uint8).reshape(64, 48, 3)
    assert abs(columns.transpose(1, 0, 2)[::-1] - 255 * whole).max() < 1.01


def test_a_strip_of_more_samples_than_one_patch(daemon):
    view = dict(bbox="0.6,0.3,2,2", width=36000, height=2, samples=8, iterations=9, cycle=5,
                coloring="gradient", differences="central")
    whole = daemon.get("/v1/render", **view).pixels()
    assert np.array_equal(daemon.get("/v1/render", crop="34000,1,2000,1", **view).pixels(),
                          whole[1:, 34000:])


@pytest.mark.parametrize("look", LOOKS[:3])
def test_a_movie_ends_on_the_picture_and_does_not_flicker(daemon, tmp_path, look):
    view = dict(re=-0.1, im=0.957, span=0.02, width=48, height=32) | look
    words = [f"{name}={value}" for name, value in view.items()]
    assert run("movie", *words, "from-span=0.03", "seconds=1", "--devices", DEVICES, "-o",
               tmp_path / "%02d.png").returncode == 0
    files = [path.read_bytes() for path in sorted(tmp_path.iterdir())]
    frames = np.array([pixels_of(file) for file in files], float)
    assert np.array_equal(frames[-1], daemon.get("/v1/render", **view).pixels())
    assert np.array_equal(frames[11], daemon.post("/v1/render", files[11]).pixels())
    assert abs(np.diff(frames.mean((1, 2)), axis=0)).max() < 4


def test_a_saved_look_yields_to_another_colouring(daemon):
    png = daemon.get("/v1/render", **VIEW | LOOKS[4]).ok().body
    query = Image.open(io.BytesIO(daemon.post("/v1/render", png, coloring="distance",
                                              palette="moss").ok().body)).text["mandeld"]
    assert "cycle=16&" in query and "density" not in query and "waves" not in query


@pytest.mark.parametrize("name, value", [
    ("interior", "red"), ("interior", "000000,ffffff"), ("interior", ""), ("strength", -1),
    ("light", "nan"), ("quantiles", "3,2"), ("quantiles", "1"), ("quantiles", "1,2,"),
    ("quantiles", "0,inf"), ("quantiles", ",".join("1" * 66)), ("waves", "x:1"), ("waves", "h:"),
    ("waves", "palette"), ("waves", ",".join(["h:1"] * 33)), ("bits", 12), ("shading", "both")])
def test_bad_values(daemon, name, value):
    assert name in daemon.get("/v1/render", **{name: value}).problem(400)
