import json
import random

import numpy as np
import pytest

import exact
from exact import CASES
from harness import run


def find(daemon, **view):
    return daemon.get("/v1/minibrot", **view).ok().json()


def place_of(name):
    return {key: CASES[name]["view"][key] for key in ["re", "im", "span"]}


@pytest.mark.parametrize("view, period, re, im", [
    ({}, 1, "0", "0"),
    (dict(re=-1.3, span=0.3), 6, "-1.4760146427284298", "0"),
    (dict(re=-1.75, span=0.1), 3, "-1.7548776662466927", "0"),
    (dict(re=-0.16, im=1.035, span=0.05), 4, "-0.1565201668337550", "1.0322471089228318"),
    (place_of("needle-minibrot"), 20, "-1.9999999999865354706323", "0")])
def test_known_nuclei(daemon, view, period, re, im):
    found = find(daemon, **view)
    assert (found["period"], found["re"][:len(re)], found["im"][:18]) == (period, re, im)


def is_cardioid(c, period):
    """By Dolotin and Morozov's shape estimate, which is near 0 for a cardioid and 1 for a disc."""
    z, by_c, by_z, by_cc, by_cz = c, 1, 1, 0, 0
    for _ in range(period - 1):
        by_cc, by_cz = 2 * (z * by_cc + by_c * by_c), 2 * (z * by_cz + by_c * by_z)
        z, by_c, by_z = z * z + c, 2 * z * by_c + 1, 2 * z * by_z
    shape = -(by_cc / (2 * by_c) + by_cz / by_z) / (by_c * by_z)
    return abs(shape) < abs(shape - 1)


def check_is_a_copy_in(view, found):
    mp = exact.precise(found["span"])
    c = mp.mpc(mp.mpf(found["re"]), mp.mpf(found["im"]))
    z, dz = exact.critical_orbit(c, found["period"])
    assert abs(z / dz) < mp.mpf(found["span"]) * 1e-15
    assert is_cardioid(c, found["period"])
    aspect = view.get("width", 16) / view.get("height", 9)
    offset = (c - mp.mpc(mp.mpf(str(view["re"])), mp.mpf(str(view["im"])))) / mp.mpf(view["span"])
    assert abs(offset.real) <= aspect / 2 and abs(offset.imag) <= 0.5


@pytest.mark.parametrize("view", [
    place_of("seahorse"), place_of("i-1e400"), place_of("needle-tip"), place_of("flake"),
    dict(re=0.25, im=0, span="1e-4"), dict(re=0, im=1, span="1e-40", width=9, height=900),
    dict(re=-0.7462, im=0.1318, span=0.012), dict(re=0.285, im=0.011, span=0.02),
    dict(re=-1.401155189, im=0, span="1e-3"),
    dict(re=-0.75, im=0, span=0.02),
    pytest.param(dict(re=-1.25, im=0, span="3e-3"), marks=pytest.mark.huge)])
def test_the_answer_is_a_nucleus_in_the_view_and_frames_its_minibrot(daemon, view):
    found = find(daemon, **view)
    check_is_a_copy_in(view, found)
    period = found.pop("period")
    counts = daemon.get("/v1/render", **found, width=32, height=32, format="npy",
                        iterations=200 * period).array()
    assert counts[16, 16] == 0 and counts.any()
    assert find(daemon, **found, width=1, height=1)["period"] <= period


def lowest_period(centre, span):
    """By Newton's method from every point of a fine grid that may be near a root."""
    steps = np.linspace(-0.5, 0.5, 100)
    c = (centre + span * (steps[None, :] + 1j * steps[:, None])).ravel()
    z = dz = np.zeros_like(c)
    for period in range(1, 1000):
        z, dz = z * z + c, 2 * z * dz + 1
        c, z, dz = (each[abs(z) < 100] for each in (c, z, dz))
        roots = c[abs(z) < abs(dz) * span / 40]
        for _ in range(12 if len(roots) else 0):
            step = np.divide(*exact.critical_orbit(roots, period))
            roots = roots - step
            offset = (roots - centre) / span
            in_view = (abs(offset.real) < 0.5) & (abs(offset.imag) < 0.5)
            settled = roots[in_view & (abs(step) < span * 1e-8)]
            for divisor in (n for n in range(1, period) if period % n == 0):
                settled = settled[abs(exact.critical_orbit(settled, divisor)[0]) > 1e-6]
            if len(settled) and np.any(is_cardioid(settled, period)):
                return period


@pytest.mark.parametrize("seed", range(12))
def test_no_lower_period_is_in_the_view(daemon, seed):
    rng = random.Random(seed)
    inside, outside = rng.choice([0, -1, -0.12 + 0.74j]), complex(rng.uniform(-4, 2), 2)
    with np.errstate(all="ignore"):
        for _ in range(50):
            middle = np.complex128(inside + outside) / 2
            stays = abs(exact.critical_orbit(middle, 30 + 5 * seed)[0]) < 2
            inside, outside = (middle, outside) if stays else (inside, middle)
        span = 10 ** rng.uniform(-2, -1)
        period = lowest_period(inside, span)
    view = dict(re=inside.real, im=inside.imag, span=span, width=1080, height=1080)
    found = find(daemon, **view)
    check_is_a_copy_in(view, found)
    assert found["period"] <= period


@pytest.mark.parametrize("view", [
    dict(re=-0.75, im=0, span=3), dict(re=-0.7462, im=0.1318, span=0.012, width=390, height=760),
    dict(re=0, im=1, span="1e-30")])
def test_each_deeper_find_zooms_in(daemon, view):
    for _ in range(3):
        found = find(daemon, **view, deeper="on")
        check_is_a_copy_in(view, found)
        assert float(found["span"]) <= float(view["span"]) / 4
        view |= {key: found[key] for key in ["re", "im", "span"]}


@pytest.mark.parametrize("view, status, words", [
    (dict(re=1, im=1, span=0.1), 404, "no minibrot"),
    (dict(re=-0.2, im=0.1, span="1e-40"), 404, "no minibrot"),
    (place_of("seahorse") | dict(iterations=900), 404, "up to iterations, 900"),
    (dict(re=-1, im=0, span=0.1), 404, "no minibrot"),
    (dict(re=0.25, im=0, span="1e-40"), 404, "gave up"),
    (dict(depth=1.5), 400, "depth"),
    (dict(crop="1900,0,30,30"), 400, "crop"),
    (dict(crop="0,0,30,30"), 404, "no minibrot"),
    (dict(julia="0,1"), 400, "Julia")])
def test_refusals(daemon, view, status, words):
    assert words in daemon.get("/v1/minibrot", **view).problem(status)


def test_a_centre_past_max_digits(start_daemon):
    limited = start_daemon(max_digits=150)
    assert "max-digits" in limited.get("/v1/minibrot", re=0, im=1, span="1e-100").problem(422)


def test_the_command_line_and_a_location_file(daemon):
    printed = json.loads(run("minibrot", "re=-1.75", "span=0.1", "flip=on").stdout)
    assert printed == daemon.post("/v1/minibrot", "Re: -1.75\nIm: 0\nZoom: 40\n").ok().json()


MORPHED = dict(re=0, im=1, span="1e-30", width=160, height=90)


@pytest.mark.parametrize("depth", [0, 0.3, 0.75])
def test_depth_is_a_share_of_the_zoom(daemon, depth):
    whole, part = find(daemon, **MORPHED), find(daemon, **MORPHED, depth=depth)
    span = 1e-30 ** (1 - depth) * float(whole.pop("span")) ** depth
    assert float(part.pop("span")) / span == pytest.approx(1, rel=1e-3)
    assert part == whole


@pytest.mark.parametrize("depth, folds", [(0.5, 2), (0.78, 4)])
def test_a_morph_has_its_symmetry(daemon, depth, folds):
    found = find(daemon, **MORPHED, crop="55,65,20,20", depth=depth)
    del found["period"]
    values = daemon.get("/v1/render", **found, width=32, height=32, format="npy",
                        field="smooth").array()
    change = [np.median(abs(values - np.rot90(values, 4 // n))) for n in (2, 4)]
    assert [each < 0.05 for each in change] == [True, folds == 4]


@pytest.mark.parametrize("seed", range(4))
def test_a_crop_is_searched_alone(daemon, seed):
    rng = random.Random(seed)
    view = MORPHED | dict(rotate=rng.uniform(-180, 180), flip=rng.choice(["on", "off"]))
    distances = daemon.get("/v1/render", **view, format="npy", field="distance").array()
    top, left = rng.choice(np.argwhere(distances[2:-4, 2:-4] < 0.2).tolist())
    found = find(daemon, **view, crop=f"{left},{top},6,5")
    check_is_a_copy_in(dict(re=0, im=1, span="3e-30"), found)
    plane = exact.Plane(**view, iterations=1)
    offset = complex((exact.mp.mpc(found["re"], found["im"]) - plane.centre) / plane.pitch)
    pixel = plane.middle + (offset if plane.flip else offset.conjugate()) + 0.5 + 0.5j
    assert left <= pixel.real <= left + 6 and top <= pixel.imag <= top + 5


def test_the_answer_keeps_the_look_and_the_rotation(daemon):
    kept = dict(rotate="30", flip="on", palette="ember", shading="relief", light="40")
    picture = daemon.get("/v1/render", re=-1.75, span=0.1, width=16, height=9, iterations=50,
                         coloring="histogram", **kept).ok().body
    plain = find(daemon, re=-1.75, span=0.1)
    assert find(daemon, re=-1.75, span=0.1, **kept) == plain | kept
    assert (daemon.post("/v1/minibrot", picture).ok().json() ==
            plain | kept | dict(coloring="histogram", cycle="100"))


@pytest.mark.parametrize("name, start", [("a.kfr", "Re: "), ("a.f3.toml", "program = ")])
def test_the_answer_as_another_programs_file(daemon, tmp_path, name, start):
    run("minibrot", "re=0", "im=1", "span=1e-30", "rotate=30", "-o", tmp_path / name)
    text = (tmp_path / name).read_bytes()
    assert text.startswith(start.encode())
    found = find(daemon, re=0, im=1, span="1e-30", rotate=30)
    read = daemon.post("/v1/location", text).ok().json()
    assert [read[key] for key in ("re", "im", "rotate")] == [found["re"], found["im"], "30"]
    counts = daemon.post("/v1/render", text, width=32, height=32, format="npy").array()
    assert np.mean(counts == 0) == pytest.approx(1.507 / 4.5 ** 2, rel=0.2)


def test_a_pictures_automatic_limit_is_no_bound_on_the_period(daemon):
    assert find(daemon, re=-1.75, span=0.1, iterations="auto:2")["period"] == 3
