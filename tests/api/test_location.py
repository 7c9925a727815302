"""Places saved by Kalles Fraktaler, Fraktaler 3 and mandeld itself."""

import cmath
import io
import json
import math

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from harness import picture_of, run

DIGITS = "-1.7598171308048478136108250105617982382439999999999999999998"
KFR = f"Re: {DIGITS}\nIm: -0.0125\nZoom: 1.00e014\nIterations: 4036\nRotate: 1.5\nRatio: 381.1\n"
F3 = f'''program = "fraktaler-3" # a comment
location.real = """
{DIGITS[:30]}\\
{DIGITS[30:]}"""
location.imag = '-0.0125'
location.zoom = "1.00e014"
colour.shader = """
[location]
real = "7" \\"""
"""
[bailout]
iterations = 4_036
[render]
exr_channels = [
  "N0", "NF",
]
[[formula]]
abs_x = false
power = 2
'''
PLACE = {"re": DIGITS, "im": "-0.0125", "zoom": "1.00e014", "iterations": 4036, "rotate": "0"}
SAVINGS = {
    "LF": lambda text: text,
    "CRLF and a byte-order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.strip,
}


def parse(daemon, content):
    content = content.encode() if isinstance(content, str) else content
    return daemon.post_files("/v1/location", {"location": content})


def draw(daemon, content, **params):
    content = content.encode() if isinstance(content, str) else content
    return daemon.post_files("/v1/render", {"location": content}, **params)


def png_with(keyword=None, text=None, add="add_text", **options):
    info, file = PngImagePlugin.PngInfo(), io.BytesIO()
    if keyword:
        getattr(info, add)(keyword, text, **options)
    Image.new("RGB", (2, 2)).save(file, "png", pnginfo=info)
    return file.getvalue()


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("text, flip", [(KFR, "on"), (F3, "off")], ids=["kfr", "f3"])
def test_a_place_keeps_its_digits_however_it_was_saved(daemon, text, flip, saving):
    assert parse(daemon, SAVINGS[saving](text)).ok().json() == PLACE | {"flip": flip}


def test_what_fraktaler_3_leaves_out_takes_its_default(daemon):
    assert parse(daemon, "image = { width = 640 }\n").ok().json() == {
        "re": "0", "im": "0", "zoom": "1", "iterations": 1024, "rotate": "0", "flip": "off",
        "width": 640, "height": 576}


def test_the_command_prints_the_same(tmp_path):
    (tmp_path / "spot").write_text(KFR)
    done = run("location", f"location={tmp_path / 'spot'}")
    assert json.loads(done.stdout) == PLACE | {"flip": "on"}


@pytest.mark.parametrize("content, words", [
    (KFR + "FractalType: 1\n", ["line 7", "FractalType", "Burning Ship"]),
    (KFR + "Power: 3\n", ["Power"]),
    (KFR + "StretchAmount: 0.5\n", ["StretchAmount"]),
    (KFR + "SeedR: 0.1\n", ["SeedR"]),
    (KFR + "UseHybridFormula: 1\nHybridFormula: 0/1|1,1,0,0,2,1,0;0\n", ["HybridFormula"]),
    (KFR + "Colors: 1,2,3,4,5\n", ["Colors"]),
    ("Re: 0,25\n", ["re", "0,25"]),
    (F3 + "[[formula]]\nabs_y = true\n", ["formula.abs_y"]),
    (F3.replace("power = 2", "power = 3"), ["formula.power"]),
    (F3 + "[transform]\nstretch_amount = 12.5\n", ["transform.stretch_amount"]),
    (F3 + "[transform]\nexponential_map = true\n", ["transform.exponential_map"]),
    ('[location]\nreal = "0.25\n', ["line 2", "quote"]),
    ("Dear diary\n", [".kfr"]),
    (KFR.encode("utf-16"), ["UTF-16"]),
    (png_with(), ["`mandeld` text"]),
    (png_with("mandeld", "re=1")[:45], ["cut short"]),
    (png_with("mandeld", "re=1").replace(b"re=1", b"re=2"), ["checksum"]),
], ids=lambda value: " ".join(value) if isinstance(value, list) else "")
def test_what_cannot_be_drawn_is_refused_by_name(daemon, content, words):
    detail = parse(daemon, content).problem(400)
    assert detail.startswith("location: ") and all(word in detail for word in words), detail


@pytest.mark.parametrize("add", ["add_text", "add_itxt"])
@pytest.mark.parametrize("compressed", [False, True])
def test_a_png_gives_its_text_however_an_editor_stored_it(daemon, add, compressed):
    ours = png_with("mandeld", "re=0.25&crop=0,0,1,1&width=9", add, zip=compressed)
    assert parse(daemon, ours).ok().json() == {"re": "0.25", "width": 9}
    theirs = png_with("Comment", KFR, add, zip=compressed)
    assert parse(daemon, theirs).ok().json() == PLACE | {"flip": "on"}


def escape_count(c, limit=50):
    z = 0
    for count in range(1, limit + 1):
        z = z * z + c
        if abs(z) > 256:
            return count
    return 0


def kfr_with(settings):
    return "Re: -0.5\nIm: 0.5\nZoom: 2\nIterations: 50\n" + settings


def f3_with(settings):
    return ('location = { real = "-0.5", imag = "0.5", zoom = "2" }\nbailout.iterations = 50\n'
            "[transform]\n" + settings)


TURN = cmath.rect(1, math.radians(30))


# Each maps a pixel's offset, with y pointing up the picture, to its offset in the plane.
@pytest.mark.parametrize("text, to_plane", [
    (kfr_with(""), lambda p: p.conjugate()),
    (kfr_with("ImagPointsUp: 1\n"), lambda p: p),
    (kfr_with("RotateAngle: 30\n"), lambda p: p.conjugate() * TURN),
    (kfr_with("RotateAngle: 30\nImagPointsUp: 1\n"), lambda p: (p.conjugate() * TURN).conjugate()),
    (f3_with(""), lambda p: p),
    (f3_with("reflect = true\n"), lambda p: p.conjugate()),
    (f3_with("rotate = 30.0\n"), lambda p: p * TURN),
    (f3_with("rotate = 30.0\nreflect = true\n"), lambda p: (p * TURN).conjugate()),
], ids=range(8))
def test_the_picture_lies_as_in_the_program_that_saved_it(daemon, text, to_plane):
    counts = draw(daemon, text, width=24, height=16, format="npy", precision="f64").array()
    expected = [[escape_count(-0.5 + 0.5j + to_plane(complex(x - 11.5, 7.5 - y) / 8))
                 for x in range(24)] for y in range(16)]
    np.testing.assert_array_equal(counts, expected)


@pytest.mark.parametrize("method, curve", [(0, lambda smooth: smooth), (1, np.sqrt)])
def test_a_kfr_brings_its_colours(daemon, method, curve):
    text = kfr_with(f"Colors: 255,0,0,0,0,255,\nIterDiv: 0.005\nColorOffset: 900\n"
                    f"ColorMethod: {method}\n")
    size = dict(width=64, height=64, precision="f64")
    smooth = draw(daemon, text, **size, format="npy", field="smooth").array()
    pixels = draw(daemon, text, **size).pixels()
    place = (curve(smooth) / 0.005 + 900) / 1024 % 1
    blue = 255 * abs(2 * place - 1)
    expected = np.stack([255 - blue, 0 * blue, blue], axis=-1)
    assert np.nanmax(abs(pixels - expected)) < 3


def test_our_png_reproduces_the_whole_view_and_yields_to_parameters(daemon):
    view = dict(re="-0.7436438870371587047521", im="0.1318259", span="1e-4", width=40, height=30,
                rotate=20, palette="hue")
    strip = daemon.get("/v1/render", crop="0,10,40,5", **view).ok().body
    whole = daemon.get("/v1/render", **view).ok().body
    assert picture_of(draw(daemon, strip).ok().body) == picture_of(whole)
    assert draw(daemon, strip, zoom=1, width=8).pixels().shape == (30, 8, 3)
