"""precision=fast and default-precision. FAST_SEEDS=100 tries more places.

Whole views are held against f64 perturbation, which test_deep_pixels.py holds against direct
iteration."""

import json
import os
import random

import numpy as np
import pytest
from mpmath import mp

import exact
import exact_formulas
from exact import CASES, spell
from harness import FAULTY_PROGRAM, ROOT, operate, pixels_of
from jobs import ENDLESS, RUNNERS, result_of, start_of, submit
from test_deep_pixels import deep_minibrot, view_near

SEEDS = range(int(os.environ.get("FAST_SEEDS", 2)))
FORMULA_VIEWS = {case["name"]: case["view"] for case in
                 map(json.loads, (ROOT / "tests/formula-counts.jsonl").read_text().splitlines())}

SPIRAL = dict(re=0, im=1, span="1e-30", width=96, height=54)
DENDRITE = dict(julia="0,1", re=0, im=0, span="3e-12", width=1920, height=1080, iterations=1000,
                crop="900,500,40,30")
FAR_ANCHOR = dict(anchor="1e-10,1e-10")  # offsets from it cancel at 0
TOO_FINE = DENDRITE | FAR_ANCHOR


def render(daemon, **params):
    return daemon.get("/v1/render", **params).ok()


def precision_of(reply):
    members = dict(member.split("=") for member in reply.headers["Mandeld-Render"].split(", "))
    return members["precision"]


def share_wrong(daemon, view, precision="fast", rows=27):
    """Of the stable pixels, on a sparse grid over the view; and the precision that draws it."""
    chosen = precision_of(render(daemon, precision=precision, format="npy", crop="0,0,1,1",
                                 **view))
    plane = exact_formulas.FormulaPlane(**view)
    view = {"anchor": f"{view['re']},{view['im']}"} | view | dict(
        format="npy", width=rows * view["width"] // view["height"] + 1, height=rows)
    found = render(daemon, precision=chosen, **view).array()
    view["precision"] = "perturb"
    right = render(daemon, **view).array()
    stable = np.full(right.shape, True)
    for step in 0.01, -0.01, 0.01j, -0.01j:
        re, im = spell(plane.point((plane.middle + step).real, (plane.middle + step).imag))
        stable &= render(daemon, **view | dict(re=re, im=im)).array() == right
    return (stable & (found != right)).sum() / max(stable.sum(), 1), chosen


@pytest.mark.parametrize("name", CASES)
def test_known_places_stay_in_f32(daemon, name):
    wrong, precision = share_wrong(daemon, CASES[name]["view"], rows=18)
    assert precision in ("f32", "perturb32") and wrong <= 0.01


@pytest.mark.parametrize("name", ["tricorn 1e-25", "celtic 1e-340", "mandelbrot:8 1e-40",
                                  "mandelbrot,burning-ship 1e-170", "ship-1e100",
                                  "mandelbrot:3,tricorn,celtic 1e-25"])
def test_other_formulas_stay_in_f32(daemon, name):
    wrong, precision = share_wrong(daemon, FORMULA_VIEWS[name], rows=18)
    assert precision == "perturb32" and wrong <= 0.01


def sweep(daemon, rng):
    """Views of 1080p: spirals at any depth, Julia sets, around minibrots, other formulas."""
    for depth in rng.uniform(1, 12), rng.uniform(12, 45), rng.uniform(45, 400):
        span = exact.precise(f"1e-{int(depth) + 1}").mpf(10) ** -depth
        centre = exact.spiral_centre(rng)
        yield view_near(rng, centre, span, iterations=5000)
        yield view_near(rng, rng.choice([centre, mp.mpc(0)]), span, iterations=5000,
                        julia=",".join(spell(centre)))
    twin, size, period = deep_minibrot(daemon, rng, rng.choice([6, 14, 40]))
    for point, span in (-0.75, 3), (-0.7436 + 0.1318j, 1e-3), (0.2501, 1e-5):
        yield view_near(rng, twin(point), size * span, iterations=4000 * period)
    formula = rng.choice(["mandelbrot:3", "tricorn", "burning-ship"])
    span = exact.precise("1e-60").mpf(10) ** -rng.uniform(3, 60)
    yield view_near(rng, exact_formulas.spiral_centre(rng, formula), span, iterations=3000,
                    formula=formula)


@pytest.mark.huge
@pytest.mark.parametrize("seed", SEEDS)
def test_a_sweep(daemon, seed):
    for view in sweep(daemon, random.Random(seed)):
        view |= dict(width=1920, height=1080)
        assert share_wrong(daemon, view)[0] <= 0.01, view


def test_it_falls_back_beside_a_minibrot(daemon):
    twin, size, period = deep_minibrot(daemon, random.Random(0), 14)
    re, im = spell(twin(-0.7436 + 0.1318j))
    view = dict(re=re, im=im, span=mp.nstr(size * 1e-3, 6), width=1920, height=1080,
                anchor=",".join(spell(twin(-0.7136 + 0.1518j))), iterations=2000 * period)
    assert share_wrong(daemon, view, "perturb32")[0] > 0.01
    assert share_wrong(daemon, view) == (0, "perturb")


@pytest.mark.huge
def test_it_falls_back_where_f32_finds_false_cycles(start_daemon):
    """FractalShark's View 26. On the CPU, since a GPU is slow at a few very long orbits."""
    view = dict(re="-0.160526109343819886407876141212", im="-1.037616767084875728531698409967",
                span="5.02391e-18", iterations=500_000_000, width=16, height=16, crop="0,0,1,1")
    reply = render(start_daemon(devices="cpu"), precision="fast", format="npy", **view)
    assert precision_of(reply) == "perturb"


@pytest.mark.parametrize("view", [
    TOO_FINE, TOO_FINE | dict(iterations="auto", coloring="histogram"),
    DENDRITE | dict(span=0.01, anchor="0.5,0.3"),
    SPIRAL | dict(formula="mandelbrot:16"),  # z leaves f32's range as it escapes
    dict(re="1e12", span="1e-9", width=8, height=8)])
def test_what_falls_back_is_what_auto_draws(daemon, view):
    fast, auto = render(daemon, precision="fast", **view), render(daemon, **view)
    assert precision_of(fast) in ("f64", "perturb")
    assert fast.headers["Mandeld-Render"] == auto.headers["Mandeld-Render"]
    assert np.array_equal(fast.pixels(), auto.pixels())


def test_a_wide_view_is_plain_f32(daemon):
    fast, f32 = (render(daemon, width=96, height=54, precision=each) for each in ("fast", "f32"))
    assert precision_of(fast) == "f32" and np.array_equal(fast.pixels(), f32.pixels())


@pytest.mark.parametrize("view", [SPIRAL, TOO_FINE])
def test_a_crop_is_decided_with_the_whole(daemon, view):
    whole, part = (render(daemon, precision="fast", **view | dict(crop=crop))
                   for crop in ("0,0,96,54", "5,7,3,2"))
    assert whole.headers["Mandeld-Render"] == part.headers["Mandeld-Render"]
    assert np.array_equal(whole.pixels()[7:9, 5:8], part.pixels())


@pytest.mark.plain
@pytest.mark.parametrize("view", [
    CASES["seahorse"]["view"], CASES["kf-5e113"]["view"] | dict(shading="relief", samples=2),
    dict(julia="0,1", re=0, im=0, span="1e-20", shading="distance"),
    FORMULA_VIEWS["mandelbrot:3,tricorn,celtic 1e-25"], FORMULA_VIEWS["ship-1e100"]])
def test_every_device_gives_the_same_pixels(daemon, view):
    view = view | dict(width=48, height=27, precision="perturb32")
    ours = render(daemon, **view).pixels()
    for devices in "cpu:portable", "cpu":
        assert np.array_equal(pixels_of(operate("render", devices, **view)), ours)


@pytest.mark.parametrize("look", [
    {}, dict(samples=2, coloring="bands"), dict(shading="distance"), dict(coloring="stripes"),
    dict(shading="relief", rotate=30, bailout=1e6), dict(coloring="distance", stretch="2,30"),
    dict(formula="mandelbrot:8", re=-1.1, im=0, span=0.01, shading="distance")], ids=str)
def test_colours_are_those_of_f64(daemon, look):
    view = SPIRAL | dict(iterations=1000, cycle=20) | look
    f32, f64 = (render(daemon, precision=each, **view).pixels().astype(int)
                for each in ("perturb32", "perturb"))
    assert f64.std() > 10 and (abs(f32 - f64) > 2).mean() < 0.02


def test_a_picture_opens_as_it_was_drawn_and_is_checked_again_elsewhere(daemon):
    corner = dict(crop=DENDRITE["crop"])
    saved = render(daemon, precision="fast", **DENDRITE)
    again = daemon.post("/v1/render", saved.body, **corner).ok()
    assert precision_of(again) == "perturb32" and np.array_equal(again.pixels(), saved.pixels())
    moved = daemon.post("/v1/render", saved.body, **FAR_ANCHOR | corner).ok()
    assert precision_of(moved) == "perturb"


def test_default_precision(daemon, start_daemon):
    fast = start_daemon(default_precision="fast")
    picture = render(fast, **SPIRAL)
    assert precision_of(picture) == "perturb32" and b"default-precision" not in picture.body
    assert precision_of(render(fast, precision="auto", **SPIRAL)) == "perturb"
    saved = render(daemon, **SPIRAL).body
    assert precision_of(fast.post("/v1/render", saved).ok()) == "perturb"
    assert fast.post("/v1/location", saved).ok().body == daemon.post("/v1/location", saved).body

    ours, usual = (each.get("/v1/tiles/12/2560/1024.png").ok() for each in (fast, daemon))
    assert (precision_of(ours), precision_of(usual)) == ("perturb32", "f64")
    assert ours.headers["ETag"] != usual.headers["ETag"]


@pytest.mark.parametrize("accepted, restarted, precision", [("fast", "auto", b"perturb32&"),
                                                            ("auto", "fast", b"perturb&")])
def test_a_job_keeps_its_default(start_daemon, tmp_path, accepted, restarted, precision):
    settings = dict(state_dir=tmp_path / "state", devices="cpu")
    first = start_daemon(default_precision=accepted, **settings)
    endless = [submit(first, precision="f64", **ENDLESS) for _ in range(RUNNERS)]
    start_of(first, endless[0])
    job = submit(first, **SPIRAL)
    assert first.get(job).json()["state"] == "queued"
    first.stop()
    second = start_daemon(default_precision=restarted, **settings)
    for each in endless:
        second.post(f"{each}/cancel")
    assert b"precision=" + precision in result_of(second, job).body


def test_a_card_that_is_slow_at_f64(start_daemon):
    slow = start_daemon(devices="consumer-cpu", program=FAULTY_PROGRAM)
    assert "default-precision=fast" in slow.log()

    def pieces(precision):
        before = slow.get("/v1/devices").json()["devices"][0]["tiles"]
        render(slow, width=128, height=128, iterations=20, format="npy", precision=precision)
        return slow.get("/v1/devices").json()["devices"][0]["tiles"] - before

    assert pieces("f32") == 1 and pieces("f64") > 1
