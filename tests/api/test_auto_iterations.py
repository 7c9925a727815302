"""iterations=auto hides nothing: no 3 by 3 pixels are black that a higher limit would colour."""

import io
import json
import random
import re
from decimal import Decimal

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import binary_opening

from harness import ROOT, operate

# A minibrot that is far smaller than a cell of the probe, and has a halo of high counts.
PRINT = dict(re="-1.768573623863807880073435300396571650606939",
             im="0.000964283337643890871017403662643354500784", span="8e-23", width=10800,
             height=7200)
ZOOM = dict(
    re="-1.7685736238638078800734359811286776661663660238010126415362797986474781082662",
    im="0.0009642833376438908710181083946678087867696059501522934210699976253217245788",
    span="1e-70")
DEEP_SHIP = dict(formula="burning-ship", re="-1.72763680847477795854267294727734134272043205899107",
                 im="-0.03839674341650205354205704216616207961346779760499", span="3.457e-32",
                 stretch="1.8489,-9.40", width=32, height=18)
VALLEY = dict(re="-0.7462", im="0.1318", span="0.012", width=97, height=61)
SHIP = dict(formula="burning-ship", re="-1.762", im="-0.028", span="0.1")
GALLERY = {place["name"]: place["view"] for place in
           map(json.loads, (ROOT / "tests/bench/gallery.jsonl").read_text().splitlines())}


def counts(daemon, **params):
    return daemon.get("/v1/render", format="npy", **params).array()


def first_limit(reply):
    return int(re.search(r"iterations=(\d+),", reply.ok().headers["Mandeld-Render"])[1])


def query_of(png):
    return dict(pair.split("=") for pair in Image.open(io.BytesIO(png)).text["mandeld"].split("&"))


def hidden(black, higher):
    """The share of a picture that lies in 3 by 3 blocks of false black."""
    return binary_opening(black & (higher > 0), np.ones((3, 3))).mean()


def check(daemon, view, allowed=0):
    """Gives the counts, and the share that the first limit alone would have hidden."""
    reply = daemon.get("/v1/render", format="npy", **view)
    ours, limit = reply.array(), first_limit(reply)
    higher = counts(daemon, **view | dict(iterations=256 * limit))
    assert hidden(ours == 0, higher) <= allowed, view
    return ours, hidden(higher > limit, higher)


# ---- The rule ----

@pytest.mark.parametrize("first", [16, 70, 150])
def test_blocks_go_on_as_the_manual_says(daemon, first):
    """Outside the set no sample is inside, so the counts alone decide."""
    view = dict(re="-0.7436", im="0.1319", span="2e-5", width=96, height=64)
    true = counts(daemon, iterations=2**20, **view)
    blocks = true.reshape(32, 2, 48, 2)
    limit = np.full((32, 1, 48, 1), first)
    for _ in range(10):
        limit[blocks.min((1, 3), keepdims=True) > limit // 2] *= 3
    expected = np.where(blocks <= limit, blocks, 0).reshape(true.shape)
    whole = np.repeat(np.repeat((blocks > 0).all((1, 3)), 2, 0), 2, 1)
    ours = counts(daemon, iterations=f"auto:{first}", **view)
    assert whole.mean() > 0.9 and (true > first).mean() > 0.1 and (expected != true).any()
    np.testing.assert_array_equal(ours[whole], expected[whole])


@pytest.mark.threads
@pytest.mark.parametrize("style", [
    {}, dict(samples=2), dict(samples=3, shading="relief"), dict(format="npy"), dict(bits=16),
    dict(coloring="gradient", differences="central"), dict(precision="perturb"),
    dict(formula="celtic", re="-1.2", im="0.3", span="0.4")], ids=str)
def test_crops_join(daemon, style):
    def draw(**crop):
        reply = daemon.get("/v1/render", **VALLEY | dict(iterations="auto:32", cycle=50) | style,
                           **crop)
        return reply.array() if "format" in style else reply.pixels()

    whole = draw()
    for x, y, width, height in (1, 1, 96, 60), (33, 8, 1, 1), (20, 31, 41, 7), (0, 2, 5, 58):
        np.testing.assert_array_equal(draw(crop=f"{x},{y},{width},{height}"),
                                      whole[y:y + height, x:x + width])


@pytest.mark.parametrize("style", [dict(samples=2, interior="404040"),
                                   dict(samples=3, interior="ff0000", shading="relief")], ids=str)
def test_a_sample_counts_once_however_many_passes_it_takes(daemon, style):
    """Here all escape in the end, so no interior may show."""
    view = dict(re="-0.75", im="0.1", span="1e-4", width=24, height=16, cycle=50) | style
    np.testing.assert_array_equal(daemon.get("/v1/render", iterations="auto:2", **view).pixels(),
                                  daemon.get("/v1/render", iterations=1000, **view).pixels())


def test_patches_join(daemon):
    """Enough raw samples for several patches, whose corners are odd."""
    view = VALLEY | dict(width=701, height=403, samples=3, coloring="distance", span="0.3",
                         iterations="auto:16")
    np.testing.assert_array_equal(daemon.get("/v1/render", **view).pixels()[195:210],
                                  daemon.get("/v1/render", crop="0,195,701,15", **view).pixels())


def test_long_lines_go_in_patches_where_their_marks_would_not_fit(start_daemon):
    small = start_daemon(max_memory="64M")
    view = VALLEY | dict(width=2100, height=16, span="2e-3", samples=8, iterations="auto:16",
                         cycle=50)
    np.testing.assert_array_equal(small.get("/v1/render", **view).pixels()[:, 1001:1100],
                                  small.get("/v1/render", crop="1001,0,99,16", **view).pixels())


@pytest.mark.huge
@pytest.mark.parametrize("view", [VALLEY, SHIP | dict(width=96, height=54),
                                  VALLEY | dict(precision="perturb32", samples=3)], ids=str)
def test_every_device_goes_on_alike(daemon, view):
    view = view | dict(iterations="auto:64", cycle=50)
    on_a_plain_cpu = Image.open(io.BytesIO(operate("render", devices="cpu:portable", **view)))
    np.testing.assert_array_equal(daemon.get("/v1/render", **view).pixels(), on_a_plain_cpu)


def test_a_number_is_a_hard_limit_and_auto_stops_at_max_iterations(start_daemon):
    limited = start_daemon(max_iterations=1000)
    assert 90 < counts(limited, iterations=100, **VALLEY).max() <= 100
    assert 900 < counts(limited, iterations="auto:100", **VALLEY).max() <= 1000
    assert "max-iterations" in limited.get("/v1/render", iterations="auto:1001").problem(422)


@pytest.mark.parametrize("text", ["auto:", "auto:0", "auto:1.5", "auto:auto", "auto:-4", "auto4"])
def test_a_bad_start_is_named(daemon, text):
    problem = daemon.get("/v1/render", iterations=text).problem(400)
    assert "auto, auto:N or a whole number" in problem


# ---- Pictures ----

def test_the_minibrot_in_a_print_is_drawn_and_its_query_draws_it_again(daemon):
    view = PRINT | dict(crop="5280,3500,240,200")
    ours, was_hidden = check(daemon, view)
    assert was_hidden > 0.3 and 0.02 < (ours == 0).mean() < 0.04
    png = daemon.get("/v1/render", **view)
    assert query_of(png.body)["iterations"] == f"auto:{first_limit(png)}"
    again = daemon.post("/v1/render", png.body, crop=view["crop"])
    assert "Mandeld-Probe" not in again.headers
    np.testing.assert_array_equal(again.pixels(), png.pixels())


def test_an_exr_states_a_limit_that_its_counts_keep(daemon):
    exr = daemon.get("/v1/render", format="exr", iterations="auto:16", **VALLEY).ok().body
    stated, = np.frombuffer(exr.partition(b"Iterations\0int\0\4\0\0\0")[2][:4], "<i4")
    assert stated >= counts(daemon, iterations="auto:16", **VALLEY).max() > 4096


@pytest.mark.parametrize("name", ["glitch_test_2", "glitch_test_5", "flake", "liiiines", "mitosis"])
def test_the_middles_of_published_places(daemon, name):
    check(daemon, GALLERY[name] | dict(iterations="auto", width=1920, height=1080,
                                       crop="912,508,96,64"))


def test_a_deep_ship_has_no_cap(daemon, start_daemon):
    """The corner's count is not stable. The lower limit keeps the probe short."""
    probed = counts(start_daemon(max_iterations=2**22), **DEEP_SHIP)
    assert abs(int(probed[0, 0]) - 1959143) < 100
    assert 0.02 < (counts(daemon, iterations="auto:4096", **DEEP_SHIP) == 0).mean() < 0.07


def test_what_is_taken_to_be_inside_never_escapes(daemon):
    """Along the rim of a bulb, and into its cusps, where orbits are slowest."""
    chance = random.Random(1)
    for formula in "mandelbrot", "tricorn", "tricorn,mandelbrot":
        for _ in range(4):
            turn = np.exp(2j * np.pi * chance.randint(1, 6) / 7)
            c = -1 + turn / 4 if formula == "mandelbrot" else chance.choice([-0.75, 0.25, -1.25])
            check(daemon, dict(formula=formula, re=np.real(c), im=np.imag(c), width=24, height=24,
                               span=10**chance.uniform(-3, -1.5), iterations="auto:1024"))


def test_chaos_hides_little(daemon):
    """The rows where the README's ship leaks most hold all that it hides."""
    view = SHIP | dict(flip="on", width=1920, height=1080, crop="980,600,150,20")
    _, was_hidden = check(daemon, view, allowed=1e-4 * 1920 * 1080 / (150 * 20) / 2)
    assert was_hidden > 0.07


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("formula, left, right", [
    ("mandelbrot", -1.47, -1.43), ("tricorn", -1.9, -1.8), ("burning-ship", -1.99, -1.95)])
def test_zooms_past_minibrots_at_any_size(daemon, formula, left, right, seed):
    """A window on the minibrot, which is as large in each picture, from a thumbnail to a poster."""
    chance = random.Random(seed)
    mini = daemon.get("/v1/minibrot", formula=formula, re=f"{chance.uniform(left, right):.40f}",
                      im=0, span=f"1e-{chance.randint(6, 8)}").ok().json()
    for side in 48, 1080, 40000:
        view = dict(formula=formula, re=mini["re"], im=mini["im"], width=side, height=side,
                    span=f"{Decimal(mini['span']) * side / 24:.3e}",
                    crop=f"{side // 2 - 23},{side // 2 - 23},47,47")
        check(daemon, view)
        assert check(daemon, view | dict(iterations="auto:64"))[1] > 0.5


def tile_at(daemon, centre, level, **params):
    """The one that has this point at its top left corner."""
    path = f"/v1/tiles/{level}/{2**(level - 1)}/{2**(level - 1)}.png"
    return daemon.get(path, center=centre, palette="ffffff", **params)


def test_a_tile_goes_on_past_its_levels_limit(daemon):
    """The way out through the neck takes π / im iterations."""
    reply = tile_at(daemon, "-0.750000002,0.00006", 28)
    limit = first_limit(reply)
    assert query_of(reply.body)["iterations"] == f"auto:{limit}" and limit < 52000
    higher = tile_at(daemon, "-0.750000002,0.00006", 28, iterations=4 * limit).pixels()[..., 0]
    assert hidden(reply.pixels()[..., 0] == 0, higher) == 0 and higher.mean() > 40


# ---- What is never decided ----

def test_a_siegel_disc_ends(start_daemon):
    """Wholly inside it, the probe gives up, and the picture does not try as long again."""
    limited = start_daemon(max_iterations=2**24)
    reply = limited.get("/v1/render", julia="-0.3905408702184,0.5867879073469687", re="-0.36",
                        im="0.33", span="0.01", width=8, height=8, format="npy")
    assert first_limit(reply) == 4096 and not reply.array().any()


def test_the_phoenix_julia_set_stops_early_and_hides_nothing(start_daemon):
    """Its attractor is no cycle. Passes up to the ceiling would outlast max-seconds."""
    daemon = start_daemon(max_seconds=100)
    view = dict(formula="phoenix", julia="0.5667,0", re=0, span=1.7, width=96, height=96)
    ours = counts(daemon, iterations="auto:16384", **view)
    assert 400 < (ours == 0).sum() < ours.size
    assert np.array_equal(ours, counts(daemon, iterations=32768, **view))


@pytest.mark.parametrize("c, re, im", [("0.25,0", 0.51, 0), ("-0.75,0", -0.5, 0.02),
                                       ("-0.3905408702184,0.5867879073469687", 0, 0)])
@pytest.mark.parametrize("span", [0.1, 0.01])
def test_a_neutral_julia_set_stops_early_and_hides_nothing(daemon, c, re, im, span):
    view = dict(julia=c, re=re, im=im, span=span, width=24, height=24)
    ours = counts(daemon, iterations="auto:64", **view)
    assert ours.max() <= 64 * 24 / span
    assert hidden(ours == 0, counts(daemon, iterations=2**20, precision="f64", **view)) == 0


def test_a_view_that_is_all_chaos_ends(daemon):
    reply = daemon.get("/v1/render", format="npy", width=8, height=8,
                       **SHIP | dict(re="0.22", im="-1.08", span="1e-9"))
    assert first_limit(reply) == 4096 and not reply.array().any()


def test_without_shortcuts_the_interior_is_not_iterated_for_ever(daemon):
    view = dict(width=64, height=48)
    np.testing.assert_array_equal(counts(daemon, shortcuts="off", **view), counts(daemon, **view))


# ---- Movies ----

@pytest.mark.parametrize("resample", ["off", "on"])
def test_a_movie_passes_a_minibrot(daemon, resample):
    frame = daemon.get("/v1/movie", frames=103, width=160, height=90, format="png",
                       resample=resample, **ZOOM)
    pixels, query = frame.pixels().astype(int), query_of(frame.body)
    black = (pixels == 0).all(2)
    view = {name: query[name] for name in ("re", "im", "span", "width", "height")}
    assert hidden(black, counts(daemon, iterations=256 * first_limit(frame), **view)) == 0
    assert 0.005 < black.mean() < 0.03

    # In noise, neighbours are as unlike as any two pixels.
    neighbours, strangers = (np.median(np.abs(pixels - np.roll(pixels, step, 1)).sum(2))
                             for step in (1, 40))
    assert neighbours < strangers / 4 and strangers > 60


# ---- Other programs' files ----

@pytest.mark.parametrize("kind", ["kfr", "f3"])
@pytest.mark.parametrize("view", [dict(re="-0.75", im="3e-5", span="1e-10", width=8, height=8),
                                  PRINT | dict(span="2e-22", width=640, height=360)], ids=str)
def test_a_saved_place_gets_the_limit_that_it_needs(daemon, kind, view):
    file = operate("location", format=kind, **view)
    reply = daemon.post("/v1/render", file, format="npy", width=view["width"],
                        height=view["height"])
    higher = counts(daemon, iterations=256 * first_limit(reply), **view)
    assert hidden(reply.array() == 0, higher) == 0 < hidden(higher > 4096, higher)
