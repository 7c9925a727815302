import os
import pty
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from exact import CASES
from harness import FAULTY_PROGRAM, PROGRAM, operate, wait_until

pytestmark = pytest.mark.threads

TINY = dict(width=16, height=9, format="npy", field="smooth", cycle=1)
FLAKE = CASES["flake"]["view"] | TINY
ENDLESS = TINY | dict(re=0.25, im=0, span="1e-3000", iterations=2 ** 40)


def metric(daemon, name):
    text = daemon.get("/metrics").ok().body.decode()
    return float(re.search(rf"^mandeld_{name} (\S+)", text, re.MULTILINE)[1])


def misses(daemon):
    return metric(daemon, "orbit_cache_misses_total")


@pytest.mark.mostly_arithmetic
def test_pixels_do_not_depend_on_what_came_before(start_daemon):
    anchor = f"{FLAKE['re']},{FLAKE['im']}"
    views = [FLAKE | dict(anchor=anchor, span=span, iterations=iterations, bailout=bailout)
             for span in ["1e-150", "1e-157", "1e-165"] for iterations in [3000, 7884, 60000]
             for bailout in [2, 256]]
    alone = [operate("render", devices="cpu", **view) for view in views]
    for seed in range(2):
        daemon = start_daemon()
        for index in random.Random(seed).sample(list(range(len(views))) * 2, 2 * len(views)):
            assert daemon.get("/v1/render", **views[index]).ok().body == alone[index]


def test_views_that_share_an_anchor_share_its_orbit(start_daemon):
    daemon = start_daemon()
    view = TINY | dict(im=1, span="1e-300", iterations=5000, anchor="0,1")
    for other in [dict(re=0), dict(re="3e-300"), dict(re=0, span="1.1e-300", iterations=9000)]:
        daemon.get("/v1/render", **view | other).ok()
    assert misses(daemon) == 1


def test_concurrent_requests_trace_it_once(start_daemon):
    daemon = start_daemon()
    view = CASES["kf-4e533"]["view"] | TINY
    with ThreadPoolExecutor(8) as pool:
        bodies = set(pool.map(lambda _: daemon.get("/v1/render", **view).ok().body, range(8)))
    assert len(bodies) == 1 and misses(daemon) == 1


def test_an_orbit_shows_progress_and_can_be_cancelled(start_daemon):
    daemon = start_daemon()
    view = ENDLESS | dict(re="0.24" + "9" * 2990)
    first, second = (daemon.post("/v1/jobs/render", **view).ok().headers["Location"]
                     for _ in range(2))
    wait_until(lambda: daemon.get(first).json()["progress"] > 0)
    daemon.get("/v1/render", **FLAKE).ok()
    for job in [first, second]:
        daemon.post(f"{job}/cancel").ok()
        assert daemon.get(job, wait=30).json()["state"] == "cancelled"

    shorter = view | dict(iterations=2000)
    assert daemon.get("/v1/render", **shorter).ok().body == operate("render", **shorter)


@pytest.mark.mostly_arithmetic
def test_an_orbit_past_max_memory_is_refused(start_daemon):
    daemon = start_daemon(max_memory="64M")
    detail = daemon.get("/v1/render", **ENDLESS | dict(span="1e-30")).problem(422)
    assert "orbit" in detail and "max-memory" in detail
    daemon.get("/v1/render", **FLAKE).ok()


def test_the_cache_is_bounded(start_daemon):
    daemon = start_daemon(max_memory="64M")
    for digit in range(1, 9):
        daemon.get("/v1/render", **TINY, re=-0.75, im=f"{digit}e-9", span="1e-40",
                   iterations=200000).ok()
    assert misses(daemon) == 8 and 0 < metric(daemon, "orbit_cache_bytes") <= 16 << 20


# Four orbits that never end, of about 3 MiB each.
HYBRID = dict(formula="mandelbrot,mandelbrot,mandelbrot,tricorn", re="0.24999999999999", im=0,
              span="1e-40", width=8, height=8, iterations=100000, shortcuts="off")


@pytest.mark.mostly_arithmetic
def test_a_views_orbits_are_kept_together_past_the_caches_share(start_daemon):
    daemon = start_daemon(max_memory="24M")
    assert any(daemon.get("/v1/orbit", wait=0, **HYBRID).ok().json()["ready"] for _ in range(2000))
    assert metric(daemon, "orbit_cache_bytes") > 6 << 20
    before = misses(daemon)
    assert daemon.get("/v1/orbit", wait=0, **HYBRID).ok().json()["ready"]
    assert misses(daemon) == before


def test_a_movie_computes_each_of_its_orbits_once(start_daemon):
    daemon = start_daemon(max_memory="24M")
    daemon.get("/v1/movie", **HYBRID, from_span="1e-39", seconds=1, fps=5, format="y4m",
               cycle=1).ok()
    assert misses(daemon) == 4


@pytest.mark.mostly_arithmetic
def test_orbits_that_never_fit_together_are_refused(start_daemon):
    detail = start_daemon(max_memory="8M").get("/v1/orbit", wait=50, **HYBRID).problem(422)
    assert "orbit" in detail and "max-memory" in detail


@pytest.mark.mostly_arithmetic
def test_an_orbits_numbers_are_counted_and_evicted(start_daemon):
    """Each has few points, and four numbers of 660 kB in its builder."""
    daemon = start_daemon(max_memory="64M")
    for whole in range(3, 11):
        daemon.get("/v1/orbit", formula="mandelbrot:16", julia=f"{whole},0", re=1, im=0,
                   span="1e-99999", iterations=10, wait=50).ok()
    assert metric(daemon, "orbit_cache_orbits") <= 6
    assert 8 << 20 < metric(daemon, "memory_bytes") <= 17 << 20


def test_a_long_orbit_is_the_same_however_it_was_extended(start_daemon):
    """Long enough for another thread to store its rounds. At once, it would escape near 314,000."""
    view = TINY | dict(re=-0.75, im="1e-5", span="1e-20", iterations=400000)
    daemon = start_daemon()
    for limit in 70001, 200000, 1000:
        daemon.get("/v1/render", **view | dict(iterations=limit)).ok()
    extended = daemon.get("/v1/render", **view).ok()
    assert extended.body == start_daemon().get("/v1/render", **view).ok().body
    assert abs(extended.array() - 314160).max() < 20  # π / Im c (Boll, 1991)


@pytest.mark.parametrize("iterations", [60000, "auto"])
def test_an_orbit_can_be_fetched_in_slices(daemon, start_daemon, iterations):
    view = {name: FLAKE[name] for name in ("re", "im", "span", "width", "height")}
    view |= dict(iterations=iterations)
    fresh, answers = start_daemon(), []
    while not (answer := fresh.get("/v1/orbit", wait=0, **view).ok().json())["ready"]:
        answers.append(answer)
    points = [each["points"] for each in answers]
    assert len(points) > 3 and points == sorted(set(points))
    assert 0 < answers[-1]["progress"] < 1 == answer["progress"]

    if iterations == "auto":  # on a slow machine, the probe may have been given up
        fresh.get("/v1/orbit", wait=50, **view).ok()
    before = misses(fresh)
    frame = fresh.get("/v1/render", **view | TINY).ok().body
    assert misses(fresh) == before and frame == daemon.get("/v1/render", **view | TINY).ok().body


@pytest.mark.parametrize("default, view", [
    ("fast", dict(re=0, im=1, span="1e-30", iterations=500)),
    ("fast", dict(re=0, im=1, span="1e-30")),
    ("fast", dict(re=0, im=1, span="1e-8", iterations=500)),
    ("auto", dict(re=0, im=1, span="1e-30", iterations=500)),
    ("auto", dict(re=-2, im=0, span="1e-9", iterations=500, formula="burning-ship",
                  stretch="auto")),
], ids=str)
def test_it_prepares_every_orbit_that_the_render_uses(start_daemon, default, view):
    daemon, view = start_daemon(default_precision=default), view | dict(width=96, height=54)
    assert daemon.get("/v1/orbit", wait=50, **view).ok().json()["ready"]
    before = misses(daemon)
    daemon.get("/v1/render", **view).ok()
    assert misses(daemon) == before > 0


def test_a_shallow_view_has_no_orbit_to_wait_for(daemon):
    assert daemon.get("/v1/orbit", wait=0).ok().json() == {"ready": True, "progress": 1}
    assert "wait" in daemon.get("/v1/orbit", wait=51).problem(400)


SIEGEL = "-0.3905408702184000506697626,-0.5867879073469687511967146"


def test_a_shallow_view_is_not_probed(start_daemon):
    """In this Siegel disc, that would take minutes."""
    daemon = start_daemon()
    assert daemon.get("/v1/orbit", julia=SIEGEL, re=-0.35, im=-0.33, span=0.01,
                      wait=50).ok().json()["ready"]
    assert not any(device["tiles"] for device in daemon.get("/v1/devices").json()["devices"])


def test_a_slow_probe_is_given_up(start_daemon):
    """Its first round would show that this orbit must be longer."""
    daemon = start_daemon(program=FAULTY_PROGRAM, devices="slow:600")
    view = {name: FLAKE[name] for name in ("re", "im", "span")}
    wait_until(lambda: daemon.get("/v1/orbit", wait=0.1, **view).ok().json()["ready"], 120)
    before = misses(daemon)
    daemon.get("/v1/orbit", wait=50, iterations=60000, **view).ok()
    assert misses(daemon) == before + 1


def test_another_request_can_watch_an_orbit(start_daemon):
    daemon = start_daemon()
    view = dict(re="0.24" + "9" * 2990, im=0, span="1e-3000", iterations=2 ** 40)
    job = daemon.post("/v1/jobs/render", **view).ok().headers["Location"]
    wait_until(lambda: daemon.get(job).json()["progress"] > 0)
    first = daemon.get("/v1/orbit", wait=0, **view).ok().json()
    wait_until(lambda: daemon.get("/v1/orbit", wait=0, **view).json()["points"] > first["points"])
    assert not first["ready"] and misses(daemon) == 1
    daemon.post(f"{job}/cancel").ok()


def test_the_command_line_counts_an_orbits_points(tmp_path):
    screen, terminal = pty.openpty()
    process = subprocess.Popen([PROGRAM, "render", "re=0.24" + "9" * 2990, "im=0", "span=1e-3000",
                                "-o", tmp_path / "m.png", "iterations=1e12", "--devices", "cpu"],
                               stderr=terminal)
    os.close(terminal)
    try:
        shown = b""
        while not re.search(rb"orbit: [1-9]\d* points", shown):
            shown += os.read(screen, 1000)
    finally:
        process.terminate()
        process.wait()
        os.close(screen)
