"""iterations=auto hides nothing: no 3 by 3 pixels are black that a far higher limit would colour."""

import io
import json
import random
import re
from decimal import Decimal, localcontext

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import binary_opening

from harness import ROOT, array_of, operate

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
SAVED = dict(re="-0.743643887037159608071183285047745075675032",
             im="0.131825904205313120097343672576282264248365", span="2.527e-24", width=64,
             height=36)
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
    for _ in range(8):
        limit[blocks.min((1, 3), keepdims=True) > limit // 2] *= 4
    expected = np.where(blocks <= limit, blocks, 0).reshape(true.shape)
    whole = np.repeat(np.repeat((blocks > 0).all((1, 3)), 2, 0), 2, 1)
    ours = counts(daemon, iterations=f"auto:{first}", **view)
    assert whole.mean() > 0.9 and (true > first).mean() > 0.1 and (expected != true).any()
    np.testing.assert_array_equal(ours[whole], expected[whole])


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


def test_patches_join(daemon):
    """Enough raw samples for several patches, whose corners are odd."""
    view = VALLEY | dict(width=701, height=403, samples=3, coloring="distance", span="0.3",
                         iterations="auto:16")
    np.testing.assert_array_equal(daemon.get("/v1/render", **view).pixels()[195:210],
                                  daemon.get("/v1/render", crop="0,195,701,15", **view).pixels())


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
    assert "auto, auto:N or a whole number" in daemon.get("/v1/render", iterations=text).problem(400)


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


def test_a_deep_ship_has_no_cap(daemon):
    ours = counts(daemon, **DEEP_SHIP)
    assert ours[0, 0] == 1959143 and 0.02 < (ours == 0).mean() < 0.06


def test_chaos_hides_little(daemon):
    """The rows where the README's ship leaks most hold all that it hides."""
    view = SHIP | dict(flip="on", width=1920, height=1080, crop="980,600,150,20")
    _, was_hidden = check(daemon, view, allowed=1e-4 * 1920 * 1080 / (150 * 20) / 2)
    assert was_hidden > 0.07


def minibrots(daemon, seed, formula):
    """Three, each found beside the last, on the way to the tip of its own antenna."""
    chance = random.Random(seed)
    place = dict(re=f"{chance.uniform(-1.95, -1.79):.6f}", im="0", span="1e-3")
    for _ in range(3):
        mini = daemon.get("/v1/minibrot", formula=formula, **place).ok().json()
        yield mini
        span = Decimal(mini["span"])
        with localcontext() as context:
            context.prec = 200
            left = Decimal(mini["re"]) - span * Decimal(chance.uniform(0.40, 0.43))
        place = dict(re=str(left), im="0", span=f"{span / 300:.3e}")


@pytest.mark.parametrize("seed, formula", [(1, "mandelbrot"), (2, "mandelbrot"), (3, "mandelbrot"),
                                           (4, "tricorn"), (5, "burning-ship")])
def test_zooms_past_minibrots_at_any_size(daemon, seed, formula):
    """A window on the minibrot, which is 12 pixels high in pictures from a thumbnail to a poster."""
    saved = 0
    for mini in minibrots(daemon, seed, formula):
        for side in 48, 1080, 40000:
            view = dict(formula=formula, re=mini["re"], im=mini["im"], width=side, height=side,
                        span=f"{Decimal(mini['span']) * side / 24:.3e}",
                        crop=f"{side // 2 - 23},{side // 2 - 23},47,47")
            saved += check(daemon, view)[1] > 0
    assert saved or formula != "mandelbrot"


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


def test_a_view_that_is_all_chaos_ends(daemon):
    reply = daemon.get("/v1/render", format="npy", width=8, height=8,
                       **SHIP | dict(re="-1.765", im="-0.008", span="1e-9"))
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
def test_a_saved_place_gets_the_limit_that_it_needs(daemon, kind):
    file = operate("location", format=kind, **SAVED)
    reply = daemon.post("/v1/render", file, format="npy", width=64, height=36)
    ours = array_of(reply.ok().body)
    assert hidden(ours == 0, counts(daemon, iterations=256 * first_limit(reply), **SAVED)) == 0
    assert 0.03 < (ours == 0).mean() < 0.06
