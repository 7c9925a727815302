"""Other programs' palettes, and Kalles Fraktaler's colours beside a model of how it shows them."""

import colorsys

import numpy as np
import pytest
from scipy.interpolate import PchipInterpolator

from colours import VIEW, Orbits, levels_of
from harness import DEVICES, picture_of, run
from jobs import result_of

KEYS = np.array([(250, 10, 40), (0, 90, 255), (30, 220, 120)])
KFP = dict(Colors=",".join(map(str, KEYS[:, ::-1].flat)) + ",", IterDiv=0.05, ColorOffset=900,
           InteriorColor="3,2,1,")
MAP = "  0   0   0 An explosion ... by someone\n255 128 7\n 60  60\t60 ; grey\n"
GPL = "GIMP Palette\nName: 3 of mine\nColumns: 0\n#\n  0 0 0\t#000\n255 128 7\n60 60 60 50% grey\n"
TOML = "palette = [0, 0, 0,\n  255, 128, 7, # orange\n  60, 60, 60]\n"
UGR = """; my gradients
01 Bob's "best {
gradient:
  title="a } index=7 color=7" smooth=SMOOTH rotation=-2 index=123
  color=368977 index=170 color=4278255358 ; index=9 color=9
  index=298 color=156 index=-3 color=16384000
opacity:
  smooth=no index=0 opacity=255
}
"""
GRADIENT = dict(ColorMethod=7, IterDiv=0.01)


def file_of(settings):
    return "".join(f"{key}: {value}\r\n" for key, value in settings.items()).encode()


def as_kalles_fraktaler(IterDiv, ColorOffset, ColorMethod=0, Differences=0, Flat=0,
                        ColorPhaseStrength=0, MultiColors=None, BlendMC=0, Slopes=0, SlopePower=50,
                        SlopeRatio=50, SlopeAngle=45, **_):
    orbits = Orbits(1e4, margin=1)
    values = np.where(orbits.escaped, orbits.count - 1 + orbits.fraction, VIEW["iterations"] + 1)
    inner = np.s_[1:-1, 1:-1]
    v, de, scale = values[inner], orbits.de[inner], VIEW["width"] / 640

    def rise(x, y):
        return np.roll(values, (-y, -x), (0, 1))[inner] - v

    ring = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
    g = scale * {
        0: sum(1.414 * abs(rise(*at)) / np.hypot(*at) for at in [*ring[:3], (0, -1)]),
        1: np.sqrt(8 * sum(rise(x, y) ** 2 / (x * x + y * y) for x, y in ring) / 4),
        2: np.sqrt(8 * sum((rise(x, y) - rise(-x, -y)) ** 2 / (4 * (x * x + y * y))
                           for x, y in ring[:4]) / 2),
        3: np.sqrt(8 * (rise(-1, -1) ** 2 + (rise(-1, 0) - rise(0, -1)) ** 2) / 2),
        6: np.sqrt(8 * abs(sum(rise(x, y) * (1 if x and y else 4) for x, y in ring))
                   / 6 / np.log(2)),
        7: 1 / abs(de)}[Differences]
    n = np.floor(v) if Flat else v
    value = {0: n, 1: n ** 0.5, 2: np.cbrt(n), 3: np.log(n), 5: np.minimum(g, 1024),
             6: np.where(g ** 0.5 > IterDiv, v, g ** 0.5), 7: np.log1p(g), 8: g ** 0.5,
             9: np.log1p(np.log1p(n)), 10: np.arctan(n), 11: n ** 0.25}[ColorMethod]
    index = value / IterDiv + max(ColorOffset, 0)

    place = index + 10.24 * ColorPhaseStrength * orbits.turns[inner]
    key, part = np.divmod(place % 1024 / 1024 * len(KEYS), 1)
    part = (np.sin((part - 0.5) * np.pi) / 2 + 0.5)[..., None]
    colour = (KEYS[key.astype(int)] * (1 - part) + KEYS[(key.astype(int) + 1) % 3] * part) / 255
    if MultiColors:
        waves = np.array(MultiColors.replace(",", " ").split(), int).reshape(-1, 3)
        hsv = [np.mean([np.sin(np.pi * index / period) / 2 + 0.5 if period > 0
                        else np.full_like(index, -period / 100)
                        for period, _, kind in waves if kind == wanted], 0) for wanted in range(3)]
        rgb = np.stack(np.vectorize(colorsys.hsv_to_rgb)(*hsv), -1)
        colour = (colour + rgb) / 2 if BlendMC else rgb
    if Slopes:
        fall = 1 / de.conj() if Differences == 7 else rise(-1, 0) + 1j * rise(0, -1)
        s = (fall * np.exp(-1j * np.radians(SlopeAngle))).real[..., None] * SlopePower * scale
        amount = np.arctan(abs(s)) * 2 / np.pi * SlopeRatio / 100
        colour = colour * (1 - amount) + amount * (s < 0)
    return np.where(orbits.escaped[inner][..., None], colour, np.array([1, 2, 3]) / 255)


@pytest.mark.parametrize("settings", [
    {}, dict(Flat=1), dict(Smooth=0, IterDiv=1), dict(ColorOffset=-5), dict(ColorPhaseStrength=50),
    *[dict(ColorMethod=method, IterDiv=0.003) for method in (1, 2, 3, 9, 10, 11)],
    *[dict(ColorMethod=method, Differences=7, IterDiv=0.3) for method in (5, 6, 7, 8)],
    *[GRADIENT | dict(Differences=stencil) for stencil in (0, 1, 2, 3, 6)],
    dict(Slopes=1), dict(Slopes=1, Differences=7, SlopeAngle=200, SlopeRatio=80, SlopePower=20),
    dict(MultiColor=1, MultiColors="100\t0\t0,700\t5\t0,-80\t0\t1,123\t0\t2,"),
    dict(MultiColor=1, BlendMC=1, MultiColors="100\t0\t0,111\t0\t1,123\t0\t2,"),
], ids=str)
def test_colours_are_those_of_kalles_fraktaler(daemon, settings):
    files = {"palette-file": file_of(KFP | settings)}
    png = daemon.post_files("/v1/render", files, bits=16, **VIEW).ok().body
    error = abs(levels_of(png) - as_kalles_fraktaler(**KFP | settings)).max(-1)
    assert np.quantile(error, 0.97) < 1 / 255

    # The same from its query, from a .kfr, and from that written out again.
    size = {name: VIEW[name] for name in ("width", "height", "precision")} | dict(bits=16)
    place = dict(Re=-0.2, Im=0.9, Zoom=4 / 0.6, Iterations=150, ImagPointsUp=1)
    kfr = file_of(KFP | settings | place)
    again = daemon.post("/v1/location", kfr, format="kfr").ok()
    assert "Mandeld-Ignored" not in again.headers
    for location in png, kfr, again.body:
        other = levels_of(daemon.post("/v1/render", location, **size).ok().body)
        assert np.quantile(abs(other - levels_of(png)), 0.99) < 1e-4


def test_stretched_lays_one_round_from_the_lowest_to_the_highest(daemon):
    files = {"palette-file": file_of(dict(Colors="0,0,0,255,255,255,", ColorMethod=4))}
    view = dict(re=0.6, im=0, span=0.3, width=64, height=64)
    smooth = daemon.get("/v1/render", format="npy", field="smooth", **view).array()
    place = (smooth - smooth.min()) / np.ptp(smooth)
    pixels = daemon.post_files("/v1/render", files, **view).pixels()
    assert abs(pixels[..., 0] - 255 * np.sin(np.pi * place) ** 2).max() < 1


@pytest.mark.parametrize("text", [
    MAP, MAP.replace("\n", "\r\n") + "\x1a", MAP.replace("\n", "\r"),
    "\ufeff# mine\n\n" + MAP.rstrip(), GPL, "\ufeff" + GPL.replace("\n", "\r\n"),
    "GIMP Palette\nChannels: RGBA\n0 0 0 255 a\n255 128 7 255 b\n60 60 60 255 c",
    TOML, 'zoom = "1E5"\r\n' + TOML.replace("]", ", 0, 0, 0]")])
def test_a_list_of_colours_is_a_palette(daemon, text):
    given = daemon.get("/v1/render", palette="000000,ff8007,3c3c3c", **VIEW).ok().body
    read = daemon.post_files("/v1/render", {"palette-file": text.encode()}, **VIEW).ok().body
    assert picture_of(read) == picture_of(given)


def read_colours(daemon, text):
    return daemon.post_files("/v1/location", {"palette-file": text.encode("latin-1")}).ok()


@pytest.mark.parametrize("smooth", ["no", "yes"])
def test_a_ugr_is_a_ring_through_its_control_points(daemon, smooth):
    places = np.add.outer([-400, 0, 400], [123, 170, 298, 397]).ravel()
    nodes = np.tile([(81, 161, 5), (254, 254, 0), (156, 0, 0), (0, 0, 250)], (3, 1))
    expected = (PchipInterpolator(places, nodes)(range(400)) if smooth == "yes" else
                np.transpose([np.interp(range(400), places, levels) for levels in nodes.T]))
    text = UGR.replace("SMOOTH", smooth)
    reply = read_colours(daemon, text)
    got = [list(bytes.fromhex(colour)) for colour in reply.json()["palette"].split(",")]
    assert abs(got - expected).max() < 0.501 and "Mandeld-Ignored" not in reply.headers

    text = text.replace("=255", "=99") + "B\xe9 {\ngradient:\n index=0 color=1}"
    more = read_colours(daemon, text.replace("\n", "\r\n"))
    assert more.json() == reply.json()
    assert more.headers["Mandeld-Ignored"] == "opacity, later gradients"


def test_rust_fractal_lays_a_round_over_its_span(daemon):
    reply = read_colours(daemon, TOML + "palette_iteration_span = 102.4\npalette_offset = 0.25\n"
                                        "palette_cyclic = false")
    assert dict(curve="linear", cycle="102.4", offset="0.25").items() <= reply.json().items()
    assert reply.headers["Mandeld-Ignored"] == "palette_cyclic"


def test_a_job_keeps_its_palette_file(daemon):
    files, params = {"palette-file": MAP.encode()}, VIEW | dict(format="jpeg")
    job = daemon.post_files("/v1/jobs/render", files, **params).ok().headers["Location"]
    assert result_of(daemon, job).body == daemon.post_files("/v1/render", files, **params).body


def test_parameters_override_the_palette_file_and_that_the_location(daemon, tmp_path):
    place = dict(Re=0.3, Im=0.5, Zoom=9, Slopes=1, MultiColor=1, MultiColors="9 0 2,")
    (tmp_path / "place.kfr").write_bytes(file_of(KFP | place))
    (tmp_path / "other.kfr").write_bytes(file_of(dict(Re=7, FractalType=41, Colors="1,2,3,")))
    done = run("render", "place.kfr", "palette-file=other.kfr", "offset=0.5", "width=8", "height=8",
               "--devices", DEVICES, "-o", "-", cwd=tmp_path)
    query = picture_of(done.stdout)[1].split("&")
    assert {"re=0.3", "palette=030201", "offset=0.5", "cycle=1024", "shading=off"} <= set(query)
    assert not [pair for pair in query if pair.startswith(("waves", "interior"))]


@pytest.mark.parametrize("key, value", [("Differences", 4), ("Differences", 5),
                                        ("SmoothingMethod", 1)])
def test_what_is_only_approximated_is_named(daemon, key, value):
    kfp = file_of(KFP | GRADIENT | {key: value})
    reply = daemon.post_files("/v1/render", {"palette-file": kfp}, **VIEW).ok()
    assert reply.headers["Mandeld-Ignored"] == key


def test_location_gives_the_same_colours(daemon):
    kfp = file_of(KFP | GRADIENT | dict(Slopes=1, GLSL=r"vec3\ colour(){return\ vec3(1);}"))
    reply = daemon.post_files("/v1/location", {"palette-file": kfp}).ok()
    drawn = daemon.post_files("/v1/render", {"palette-file": kfp}, **VIEW).ok()
    given = daemon.get("/v1/render", **VIEW | reply.json()).ok()
    assert picture_of(given.body) == picture_of(drawn.body)
    assert reply.headers["Mandeld-Ignored"] == drawn.headers["Mandeld-Ignored"] == "GLSL"


@pytest.mark.parametrize("content, cause", [
    (b"1 2 3\n4 5\n", "line 2"), (b"1 2 256\n", "0 to 255, not '1 2 256'"),
    (b"0.1 0.2 0.3\n", "whole"),
    (b"1 2 3\n" * 1025, "1024"), (b"Re: 0\n", "no colours"), (b"\0\1\2", ".map"),
    (b"Colors: 1,2,\n", "Colors"), (b"Colors: 1,2,3\nColorMethod: 12\n", "ColorMethod"),
    (b"MultiColor: 1\nMultiColors: 1 2 3\n", "MultiColors"),
    (b"GIMP Palette\nName: a\n1 2 3\n4 5\n", "line 4 of the .gpl"), (b"GIMP Palette", "no colours"),
    (b"a {\ngradient:\n index=0 color=1", "cut short"), (b"a {\ngradient:\n}", "no colours"),
    (b"a {\ngradient:\n index=0 color=ff}", "line 3: the .ugr's color must be a whole number"),
    (b"a {\ngradient:\n color=1}", "no index"), (b"a {\n::8bCD4hn\n}", "compressed"),
    (b"palette = [1, 2, 3, 4]", "4 numbers"), (b"palette = [1,\n2, 256]", "line 2"),
    (b"palette = [" + b"1, 2, 3, " * 1100 + b"]", "1024"), (b'zoom = "1"', "no colours"),
], ids=lambda value: str(value)[:40])
def test_bad_files(daemon, content, cause):
    detail = daemon.post_files("/v1/render", {"palette-file": content}).problem(400)
    assert detail.startswith("palette-file: ") and cause in detail


def test_a_name_is_not_a_file(daemon):
    assert "must be a file" in daemon.get("/v1/render", palette_file="volcano.map").problem(400)
