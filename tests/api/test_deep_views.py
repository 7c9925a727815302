"""At depth, all of render's other promises hold too."""

import io

import numpy as np
import pytest
from PIL import Image

from exact import CASES, Plane
from harness import array_of, operate, picture_of, pixels_of

SMALL = dict(width=65, height=37)
FLAKE = CASES["flake"]["view"] | SMALL
JULIA = dict(re=0, im=0, span="1e-200", julia="0,1", iterations=2000) | SMALL


@pytest.mark.parametrize("view", [FLAKE, JULIA])
def test_crops_join(daemon, view):
    view = view | dict(rotate=33, samples=2, shading="relief")
    whole = daemon.get("/v1/render", **view).pixels()
    assert np.array_equal(daemon.get("/v1/render", crop="20,5,31,17", **view).pixels(),
                          whole[5:22, 20:51])


@pytest.mark.plain
@pytest.mark.parametrize("view", [FLAKE, JULIA, CASES["needle-minibrot"]["view"] | SMALL,
                                  CASES["kf-5e227"]["view"] | SMALL])
def test_every_device_gives_the_same_bits(view):
    view = view | dict(format="npy", field="distance")
    assert operate("render", **view) == operate("render", devices="cpu:portable,cpu,cpu", **view)


def test_samples_average_the_finer_grid(daemon):
    view = FLAKE | dict(palette="ffffff", iterations=30420)
    fine = daemon.get("/v1/render", **view | dict(width=130, height=74)).pixels()[..., 0]
    lit = (fine > 0).reshape(37, 2, 65, 2).sum(axis=(1, 3))
    levels = np.array([0, 137, 188, 225, 255])
    assert len(np.unique(lit)) == 5
    red = daemon.get("/v1/render", samples=2, **view).pixels()[..., 0]
    assert abs(red - levels[lit]).max() <= 1


@pytest.mark.parametrize("level", [40, 41, 42, 300, 1203])
def test_tiles(daemon, level):
    """The tile whose top left corner is i, with all that escapes by some count in white."""
    x, y = 5 * 2 ** level // 8, 2 ** level // 4
    view = dict(re=0, im=1, span=f"{4 * 5 ** level}e-{level}", width=256, height=256)
    plane = Plane(**view, iterations=2000)
    limit = plane.count(255.5, 255.5) + 2
    tile = daemon.get(f"/v1/tiles/{level}/{x}/{y}.png", palette="ffffff", iterations=limit).pixels()
    places = [(x, y) for x in range(3, 256, 36) for y in range(3, 256, 36)]
    escapes = [plane.count(x + 128, y + 128) <= limit for x, y in places]
    assert [tile[y, x].any() for x, y in places] == escapes and len(set(escapes)) == 2


def test_no_digit_is_lost(daemon):
    digits = "1.000000000000000000003"
    view = dict(re=0, span="1e-20", iterations=200) | SMALL
    png = daemon.get("/v1/render", im=digits, **view).ok().body
    assert f"im={digits}&" in Image.open(io.BytesIO(png)).text["mandeld"]
    assert not np.array_equal(pixels_of(png), daemon.get("/v1/render", im=1, **view).pixels())
    assert picture_of(daemon.post("/v1/render", png).ok().body) == picture_of(png)


@pytest.mark.parametrize("name", ["kf-1e50", "flake", "kf-4e533", "needle-minibrot"])
def test_auto_finds_the_iterations_and_a_calm_palette(daemon, name):
    view = CASES[name]["view"] | SMALL | dict(iterations="auto")
    counts = daemon.get("/v1/render", format="npy", **view).array()
    more = daemon.get("/v1/render", format="npy", **view | dict(iterations=10 ** 7)).array()
    assert (counts != more).mean() < 0.005
    pixels = daemon.get("/v1/render", **view | dict(width=192, height=108)).pixels().astype(int)
    steps = abs(np.diff(pixels, axis=1)).max(axis=2)
    assert np.median(steps) < 32 and pixels.std(axis=(0, 1)).max() > 30


@pytest.mark.parametrize("place", [
    dict(re=-0.12, im=0.74, span="1e-40"), dict(re=0.1, im=0.1, span="1e-400", julia="0,0"),
    dict(re=0, im=0, span="1e-40", julia="-1,0"), dict(re=0, im=1, span="1e-400"),
    CASES["needle-minibrot"]["view"]])
def test_the_most_iterations(daemon, place):
    """Only what is inside and is seen to be so can finish."""
    view = place | dict(format="npy", width=15, height=9)
    assert np.array_equal(daemon.get("/v1/render", **view | dict(iterations=2 ** 40)).array(),
                          daemon.get("/v1/render", **view | dict(iterations=20000)).array())


@pytest.mark.huge
def test_the_most_digits():
    """Around -2 the set is the same at every scale, one iteration later for each factor of 4."""
    view = dict(re=-2, im=0, format="npy", cycle=1, iterations=200000, width=16, height=8)
    steps = 166000
    near = array_of(operate("render", span=f"{4.0 ** -50}", **view))
    shift = steps * np.log10(np.longdouble(4))
    span = f"{10 ** float(np.ceil(shift) - shift)}e-{int(np.ceil(shift))}"
    assert np.array_equal(array_of(operate("render", span=span, **view)), near + steps - 50)


def test_far_out_needs_no_perturbation(daemon):
    view = dict(re="1e20", span="1e-30", format="npy") | SMALL
    assert (daemon.get("/v1/render", **view).array() == 1).all()
    assert "within 1e9" in daemon.get("/v1/render", precision="perturb", **view).problem(400)


def test_a_julia_view_at_0_needs_no_orbit_as_long_as_its_limit(start_daemon):
    """The orbit of 0 never escapes and is not attracted, but the samples soon leave it."""
    small = start_daemon(max_memory="64M")
    np.testing.assert_array_equal(
        small.get("/v1/render", format="npy", **JULIA | dict(iterations="auto:100000")).array(),
        small.get("/v1/render", format="npy", **JULIA).array())
