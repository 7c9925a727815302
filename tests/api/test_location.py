"""Places saved by Kalles Fraktaler, Fraktaler 3, rust-fractal and mandeld itself."""

import cmath
import io
import json
import math
import tomllib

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
HYBRID = KFR + "UseHybridFormula: 1\nHybridFormula: "
ALONE = ";0,0,0,0,0,0,0;0"  # a line's second operator, unused
RUST = f'real = "{DIGITS}"\nimag = "-0.0125"\niterations = 4036\nzoom = "1.00e014"\n'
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
@pytest.mark.parametrize("text, flip", [(KFR, "on"), (F3, "off"), (RUST, "on")],
                         ids=["kfr", "f3", "rust-fractal"])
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
    (KFR + "FractalType: 41\n", ["FractalType", "HPDZ Buffalo"]),
    (KFR + "FractalType: 14\n", ["FractalType", "Cubic Quasi Perpendicular"]),
    (KFR + "FractalType: 97\n", ["FractalType is 97"]),
    (KFR + "Power: 17\n", ["Power", "16"]),
    (KFR + "SeedR: 0.1\n", ["line 7", "SeedR"]),
    (HYBRID + "0/1|1,1,0,0,2,1,0;0\n", ["HybridFormula"]),
    (HYBRID + "0/1|1,1,0,0,2,1,0;1,1,0,0,1,1,0;1\n", ["HybridFormula"]),
    (HYBRID + f"0/1|0,0,0,0,2,0.5,0{ALONE}\n", ["HybridFormula"]),
    (HYBRID + f"1/1|0,0,0,0,3,1,0{ALONE}/1|0,0,0,0,2,1,0{ALONE}\n", ["HybridFormula"]),
    (HYBRID + f"0/16|0,0,0,0,3,1,0{ALONE}/1|0,0,0,0,2,1,0{ALONE}\n", ["HybridFormula"]),
    (KFR[:30], ["Im is missing", "cut short"]),
    (KFR[:KFR.index("125")], ["Zoom is missing"]),
    ('real = "-1.5"\nimag = "0"\n', ["zoom is missing"]),
    ('{"re": "-1.5", "im": "0.', ["JSON", "cut short"]),
    ('{"re": ["-1.5"]}', ["re must be a string"]),
    (KFR + "Colors: 1,2,3,4,5\n", ["Colors"]),
    ("Re: 0,25\n", ["re", "0,25"]),
    (F3 + '[[formula]]\nopcodes = "sqr rot{1} add"\n', ["formula.opcodes", "rot"]),
    (F3 + '[[formula]]\nopcodes = "sqr add sqr add"\n', ["[[formula]] 2", "last"]),
    (F3.replace("power = 2", "power = 17"), ["formula.power", "16"]),
    (F3 + "[[formula]]\n" * 16, ["more than 16"]),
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


@pytest.mark.parametrize("clean, edited", [
    (KFR, KFR.replace(DIGITS, f'"{DIGITS}"')),
    (KFR, KFR.replace("\n", " # noted\n")),
    (KFR, KFR.replace(": ", "\u00a0:\u00a0").replace("\n", "\u00a0\n")),
    (RUST, RUST.replace(" ", "\u00a0").replace("\n", "\u00a0# noted\n")),
], ids=["quotes", "comments", "no-break spaces", "no-break spaces in TOML"])
def test_a_file_that_was_edited_by_hand(daemon, clean, edited):
    assert parse(daemon, edited).ok().json() == parse(daemon, clean).ok().json()


@pytest.mark.parametrize("content, words", [
    (RUST.replace("9998", "99 98"), f"character {len(DIGITS) - 1} of '{DIGITS[:40]}' is ' '"),
    (KFR.replace("-0.0125", "\u22120.0125"), "U+2212"),
    (KFR.replace("9998", "99\n98"), "line 2 has only digits"),
    (RUST.replace('"', "\u201c"), "line 1: expected a value, not '\u201c' (U+201C)"),
])
def test_a_stray_character_is_shown(daemon, content, words):
    assert words in parse(daemon, content).problem(400)


@pytest.mark.parametrize("add", ["add_text", "add_itxt"])
@pytest.mark.parametrize("compressed", [False, True])
def test_a_png_gives_its_text_however_an_editor_stored_it(daemon, add, compressed):
    ours = png_with("mandeld", "re=0.25&crop=0,0,1,1&width=9", add, zip=compressed)
    assert parse(daemon, ours).ok().json() == {"re": "0.25", "width": 9}
    for keyword in "Comment", "comment":
        theirs = png_with(keyword, KFR, add, zip=compressed)
        assert parse(daemon, theirs).ok().json() == PLACE | {"flip": "on"}


@pytest.mark.parametrize("content", [
    ";Position file automatically generated by XaoS\n(initstate)\n(view -0.75 0 2.5 2.5)\n",
    "spot { ; a location\n  reset=2004 type=mandel\n  center-mag=-0.5/0/0.6667 maxiter=99\n}\n",
    'Spot {\nfractal:\n  title="Spot" width=640\nmapping:\n  center=-0.5/0 magn=1\n}\n',
    "app=Fractadyne\nformula=Burning Ship\ncenter_re=-0.5\nzoom=1e30\n",
    '{"name": "a package"}',
], ids=["xpf", "par", "upr", "fdn", "json"])
def test_another_kind_of_file_is_told_which_kinds_open(daemon, content):
    detail = parse(daemon, content).problem(400)
    assert "no kind that mandeld reads" in detail and ".kfr" in detail and "line" not in detail


def test_our_own_json_opens_again(daemon):
    saved = parse(daemon, KFR).ok().body
    assert parse(daemon, saved).ok().body == saved
    found = daemon.get("/v1/minibrot", re=-1.76, im=0, span=0.1).ok()
    assert parse(daemon, found.body).ok().json() == {
        name: found.json()[name] for name in ("re", "im", "span")}
    assert parse(daemon, '{"re": 0.10000000000000000000001, "flip": true}').ok().json() == {
        "re": "0.10000000000000000000001", "flip": "on"}


@pytest.mark.parametrize("content, formula", [
    (KFR + "Power: 7\n", "mandelbrot:7"),
    (KFR + "FractalType: 1\nPower: 3\n", "burning-ship:3"),
    (KFR + "FractalType: 6\n", "perpendicular"),
    (KFR + "FractalType: 10\nPower: 3\n", "absx store sqr mul absy negy add"),
    (KFR + "FractalType: 1\nUseHybridFormula: 0\nHybridFormula: 0/1|junk\n", "burning-ship"),
    (HYBRID + f"0/1|0,0,0,0,3,1,0{ALONE}|1,1,0,0,1,1,0{ALONE}\n", "buffalo:3"),
    (HYBRID + f"0/2|0,0,0,0,2,1,0{ALONE}/1|0,0,0,1,2,-1,0{ALONE}\n",
     "mandelbrot,mandelbrot,negy sqr negx negy add"),
    (HYBRID + "0/1|0,0,0,0,3,1,0;1,1,0,0,3,1,0;2\n", "store absx absy mul store sqr mul add"),
    (F3 + "[[formula]]\n[[formula]]\nabs_y = true\nabs_x = true\n",
     "mandelbrot,mandelbrot,burning-ship"),
    (F3 + '[[formula]]\npower = 9\nopcodes = "sqr absx add"\n', "mandelbrot,celtic"),
    ("formula = [{}, { neg_y = true, power = 5 }]\n", "mandelbrot,tricorn:5"),
    (F3 + '[[formula]]\nopcodes = "sqr add"\n', None),
    (RUST + 'fractal_type = "burning_ship"\nfractal_power = 3\n', "burning-ship:3"),
    (RUST + "fractal_power = 4\n", "mandelbrot:4"), (RUST + 'fractal_type = "Mandelbrot"\n', None),
], ids=lambda value: str(value) if len(str(value)) < 50 else "")
def test_a_file_brings_its_formula(daemon, content, formula):
    assert parse(daemon, content).ok().json().get("formula") == formula


def test_an_unknown_type_of_rust_fractal_is_refused(daemon):
    assert "fractal_type is nova" in parse(daemon, RUST + 'fractal_type = "nova"\n').problem(400)


@pytest.mark.parametrize("steps", [4, 5])
def test_a_hybrid_too_long_for_kalles_fraktalers_opencl_is_written_and_named(daemon, steps):
    formula = "burning-ship" + ",mandelbrot" * (steps - 1)
    saved = daemon.get("/v1/location", format="kfr", formula=formula, iterations=9, cycle=9).ok()
    assert ("formula" in saved.headers.get("Mandeld-Ignored", "")) == (steps > 4)
    assert parse(daemon, saved.body).ok().json()["formula"] == formula


def test_what_cannot_be_shown_is_named(daemon, tmp_path):
    text = kfr_with("TextureEnabled: 1\nRatio: 360.000\nreal: 0.5\n")
    for reply in parse(daemon, text), draw(daemon, text, width=4, height=4):
        assert reply.ok().headers["Mandeld-Ignored"] == "TextureEnabled, real"
    assert "Mandeld-Ignored" not in parse(daemon, kfr_with("TextureEnabled: 0\n")).ok().headers
    (tmp_path / "spot").write_text(text)
    done = run("render", tmp_path / "spot", "width=4", "height=4", "-o", tmp_path / "spot.png")
    assert b"ignored: TextureEnabled, real" in done.stderr


VIEW = dict(re="-0.74364388703715870475", im="0.1318259", span="0.05", iterations=300, rotate=25)


@pytest.mark.parametrize("format", ["kfr", "f3", "json"])
@pytest.mark.parametrize("changes", [{}, {"flip": "on"}], ids=str)
def test_a_place_that_we_save_opens_as_the_same_picture(daemon, format, changes):
    saved = daemon.get("/v1/location", format=format, **VIEW | changes).ok()
    assert VIEW["re"].encode() in saved.body and "Mandeld-Ignored" not in saved.headers
    size = dict(width=24, height=16, format="npy")
    np.testing.assert_array_equal(draw(daemon, saved.body, **size).array(),
                                  daemon.get("/v1/render", **VIEW | changes, **size).array())


def test_fraktaler_3_gets_real_toml_with_the_types_and_limits_that_it_needs(daemon):
    saved = daemon.get("/v1/location", format="f3", width=640, palette="hue", julia="0,1", **VIEW)
    assert saved.ok().headers["Mandeld-Ignored"] == "julia, palette"
    toml = tomllib.loads(saved.body.decode())
    assert toml["location"] == {"real": VIEW["re"], "imag": VIEW["im"], "zoom": "80"}
    assert toml["bailout"]["maximum_perturb_iterations"] == 300 and toml["image"]["width"] == 640
    assert repr(toml["transform"]["rotate"]) == "25.0"


def test_a_kfr_that_we_save_keeps_the_colours(daemon):
    look = dict(palette="102030,ffffff", curve="linear", cycle="512", offset="0.25")
    saved = daemon.get("/v1/location", format="kfr", **look | {"palette": "#102030, fff"}).ok()
    assert b"Colors: 48,32,16,255,255,255,\r\n" in saved.body
    assert look.items() <= parse(daemon, saved.body).ok().json().items()


@pytest.mark.parametrize("coloring", ["smooth", "bands", "stripes", "distance", "histogram"])
@pytest.mark.parametrize("cycle", ["auto", "100"])
def test_a_kfr_that_we_save_is_not_one_flat_colour(daemon, coloring, cycle):
    saved = daemon.get("/v1/location", format="kfr", re=-0.7462, im=0.1118, span=0.003,
                       iterations=5000, palette="gray", coloring=coloring, cycle=cycle).ok()
    is_lost = coloring not in ("smooth", "bands")
    assert saved.headers["Mandeld-Ignored"] == ("coloring" if is_lost else None)
    pixels = draw(daemon, saved.body, width=64, height=36).pixels().astype(int)
    if cycle == "auto" and coloring in ("smooth", "bands", "stripes"):
        own = daemon.get("/v1/render", re=-0.7462, im=0.1118, span=0.003, iterations=5000,
                         palette="gray", blend="sine", width=64, height=36).pixels()
        assert np.median(np.abs(pixels - own)) <= 3
    else:
        low, high = np.percentile(pixels, [25, 75])
        assert high - low > 80


def test_a_kfr_gets_the_cycle_that_auto_means_to_a_gradient(daemon):
    saved = daemon.get("/v1/location", format="kfr", coloring="gradient").ok()
    opened = parse(daemon, saved.body).ok().json()
    assert (opened["coloring"], opened["cycle"]) == ("gradient", "256")


def test_the_command_converts_by_the_extension(tmp_path):
    (tmp_path / "spot").write_text(KFR)
    for name, start in ("a.f3.toml", "program"), ("a.kfr", "Re: "), ("a.txt", "{"):
        run("location", tmp_path / "spot", "iterations=77", "-o", tmp_path / name)
        assert (tmp_path / name).read_text().startswith(start)
        again = json.loads(run("location", tmp_path / name).stdout)
        assert (PLACE | {"flip": "on", "iterations": 77}).items() <= again.items()


def test_bad_parameters_are_not_saved(daemon):
    assert "span" in daemon.get("/v1/location", span="-1", format="kfr").problem(400)
    assert "parameters" in daemon.get("/v1/location").problem(400)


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
    ('real = "-0.5"\nimag = "0.5"\nzoom = "2"\niterations = 50\nrotate = 30\n',
     lambda p: p.conjugate() * TURN),
], ids=range(9))
def test_the_picture_lies_as_in_the_program_that_saved_it(daemon, text, to_plane):
    counts = draw(daemon, text, width=24, height=16, format="npy", precision="f64").array()
    expected = [[escape_count(-0.5 + 0.5j + to_plane(complex(x - 11.5, 7.5 - y) / 8))
                 for x in range(24)] for y in range(16)]
    np.testing.assert_array_equal(counts, expected)


def test_any_pictures_query_can_be_saved_as_a_place(daemon):
    png = daemon.get("/v1/render", re=-1.25, width=8, height=8, crop="0,0,8,4", bits=16).ok().body
    saved = daemon.get(f"/v1/location?{picture_of(png)[1]}&format=kfr&dpi=300").ok()
    assert saved.body.startswith(b"Re: -1.25\r\n")
    assert {"crop", "bits", "dpi"} <= set(saved.headers["Mandeld-Ignored"].split(", "))
    assert "bits" in daemon.get("/v1/location", bits=12).problem(400)


def test_our_png_reproduces_the_whole_view_and_yields_to_parameters(daemon):
    view = dict(re="-0.7436438870371587047521", im="0.1318259", span="1e-4", width=40, height=30,
                rotate=20, palette="hue")
    strip = daemon.get("/v1/render", crop="0,10,40,5", **view).ok().body
    whole = daemon.get("/v1/render", **view).ok().body
    assert picture_of(draw(daemon, strip).ok().body) == picture_of(whole)
    assert draw(daemon, strip, zoom=1, width=8).pixels().shape == (30, 8, 3)
