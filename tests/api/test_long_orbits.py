"""Jumps, mixed terms and whole circuits against plain stepping. LONG_SEEDS=50 tries more places."""

import cmath
import json
import os
import random
import re

import numpy as np
import pytest
from mpmath import mp

import exact
from harness import ROOT, Daemon, operate

SEEDS = range(int(os.environ.get("LONG_SEEDS", 1)))

# Counts in full precision, each with how far it moves within a hundredth of a pixel.
LONG = {case["name"]: case for case in
        map(json.loads, (ROOT / "tests/long-counts.jsonl").read_text().splitlines())}
SMALL = dict(width=6, height=4, format="npy", cycle=1)


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    started = Daemon(tmp_path_factory.mktemp("long"), log_level="debug", max_memory="1G",
                     max_pixels=2**40)
    yield started
    started.stop()


@pytest.mark.huge
@pytest.mark.parametrize("name", LONG)
def test_known_counts_in_a_very_large_picture(daemon, name):
    for x, y, count, spread in LONG[name]["pixels"]:
        found = daemon.get("/v1/render", crop=f"{x},{y},1,1", format="npy", cycle=1,
                           **LONG[name]["view"]).array()
        assert abs(int(found[0, 0]) - count) <= 2 * spread, (x, y)


def minibrot(daemon, rng, depth):
    """Its nucleus and its period."""
    centre = exact.spell(exact.spiral_centre(rng))
    found = daemon.get("/v1/minibrot", re=centre[0], im=centre[1], span=f"1e-{depth}").ok().json()
    return mp.mpc(found["re"], found["im"]), found["period"]


def nested_minibrot(daemon, rng, depth):
    (outer, p), (inner, q) = minibrot(daemon, rng, depth), minibrot(daemon, rng, 10)
    guess = exact.minibrot_map(outer, p)[0](inner)
    return exact.newton(lambda c: exact.critical_orbit(c, p * q), guess), p * q


def check(daemon, point, span, iterations, **more):
    """Compares a view with plain steps. Gives its counts, and its orbit's iterations and points if
    that has mixed terms."""
    def counts(moved=0, **params):
        centre = exact.spell(point + moved * span / view["height"] / 100)
        return daemon.get("/v1/render", re=centre[0], im=centre[1], **view | params).array()

    view = SMALL | dict(span=mp.nstr(span, 6), iterations=iterations,
                        anchor=",".join(exact.spell(point))) | more
    logged = len(daemon.log())
    ours, right = counts(), counts(shortcuts="off")
    mixed = re.findall(r"(\d+) iterations and (\d+) points, with mixed", daemon.log()[logged:])
    wrong = ours != right
    assert wrong.mean() <= exact.UNSTABLE_SHARE_ALLOWED, view
    for moved in [1, -1, 1j, -1j] if wrong.any() else []:
        wrong &= counts(moved, shortcuts="off") == right
    assert not wrong.any(), view

    distance, plain = counts(field="distance"), counts(field="distance", shortcuts="off")
    assert np.isclose(distance, plain, rtol=0.02)[plain > 0.01].all(), view
    return ours, mixed and tuple(map(int, mixed[-1]))


@pytest.mark.huge
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["cusp", "bulb", "nested"])
def test_jumps_past_a_parabolic_point(daemon, kind, seed):
    rng = random.Random(f"{kind} {seed}")
    exact.precise("1e-120")
    find = nested_minibrot if kind == "nested" else minibrot
    nucleus, period = find(daemon, rng, rng.randint(38, 44))
    twin, size = exact.minibrot_map(nucleus, period)
    gap = mp.pi * period / rng.uniform(1.3e6, 2e6)  # which takes π / gap circuits to pass
    root, offset = (0.25, gap**2) if kind == "cusp" else (-0.75, gap * 1j)
    span = size * abs(offset) * 10**-rng.uniform(5.5, 6.5)
    counts, (iterations, points) = check(daemon, twin(root + offset), span, 2200000,
                                         bailout=rng.choice([2, 256]))
    assert counts.min() > 2**20 and points < iterations / 4


@pytest.mark.threads
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("depth", [3, 5, 12])
def test_circuits_at_the_rim_of_a_minibrot(daemon, depth, seed):
    """The larger a minibrot, the more terms its circuit needs."""
    rng = random.Random(f"{depth} {seed}")
    exact.precise("1e-60")
    nucleus, period = minibrot(daemon, rng, depth)
    twin, size = exact.minibrot_map(nucleus, period)
    turn = cmath.rect(1, rng.uniform(0.5, 3))
    rim, span = twin(turn / 2 - turn**2 / 4), size * 10**-rng.uniform(2, 4)
    counts, _ = check(daemon, rim, span, 10**6, precision="perturb")
    if not counts.any():  # a bulb sits on the rim here
        counts, _ = check(daemon, rim, span * 30, 10**6, precision="perturb")
    assert counts.any() and not counts.all()


@pytest.mark.parametrize("span", ["4e-11", "2e-11"])
def test_a_zoom_takes_circuits_beside_a_minibrot_that_it_passes(start_daemon, span):
    """This place lies in a valley of one with period 112, and is not dense itself."""
    def frame(path, **params):
        reply = daemon.get(path, re=place["re"], im=place["im"], width=24, height=16, format="png",
                           iterations=10**6, cycle=10**4, precision="perturb", **params)
        return reply.pixels().astype(int)

    daemon, place = start_daemon(log_level="debug"), exact.CASES["kf-1e50"]["view"]
    zoom = dict(from_span=span, span=place["span"], seconds=2, fps=1)
    frame("/v1/movie", frames=1, **zoom)
    assert "mixed" not in daemon.log()
    ours = frame("/v1/movie", frames=0, **zoom)
    assert int(re.search(r"(\d+) points, with mixed", daemon.log())[1]) < 10**4
    wrong = abs(ours - frame("/v1/render", span=span, shortcuts="off")).max(axis=2) > 1
    assert ours.std() > 10 and wrong.mean() < 0.02  # unstable pixels


@pytest.mark.huge
def test_pixels_do_not_depend_on_the_orbits_before(daemon):
    view = LONG["shark-20"]["view"] | SMALL | dict(field="smooth")
    views = [view | dict(iterations=limit) for limit in [2 * 10**9, 3 * 10**6, 10**10]]
    views += [views[0] | dict(precision="perturb32"), views[0]]
    for each in views:
        assert daemon.get("/v1/render", **each).ok().body == operate("render", **each)


def test_jumps_carry_on_between_requests(start_daemon):
    daemon, view = start_daemon(), LONG["shark-20"]["view"] | dict(width=6, height=4, cycle=1)
    while not daemon.get("/v1/orbit", wait=0.002, **view).ok().json()["ready"]:
        pass
    assert daemon.get("/v1/render", **view | SMALL).ok().body == operate("render", **view | SMALL)


def test_auto_finds_a_limit_beyond_the_jumps(daemon):
    view = LONG["shark-20"]["view"] | SMALL
    assert np.all(daemon.get("/v1/render", **view | dict(iterations="auto")).array() > 10**9)


def test_jumps_find_the_minibrot_that_plain_steps_do(daemon):
    view, logged = LONG["shark-20"]["view"], len(daemon.log())
    found = daemon.get("/v1/minibrot", re=view["re"], im=view["im"], span="1e-49").ok().json()
    assert "with mixed terms" in daemon.log()[logged:]
    assert {name: found[name] for name in ["re", "im", "span", "period"]} == dict(
        re="-0.70862955989319937346224936117162744514799710717503589451306269619026",
        im="0.25884376057819385176629169154774871529934857114858348447137852222636",
        span="7.762e-51", period=5367492)
