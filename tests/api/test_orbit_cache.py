import random
import re
from concurrent.futures import ThreadPoolExecutor

from exact import CASES
from harness import operate, wait_until

TINY = dict(width=16, height=9, format="npy", field="smooth", cycle=1)
FLAKE = CASES["flake"]["view"] | TINY
ENDLESS = TINY | dict(re=0.25, im=0, span="1e-3000", iterations=2 ** 40)


def metric(daemon, name):
    text = daemon.get("/metrics").ok().body.decode()
    return float(re.search(rf"^mandeld_{name} (\S+)", text, re.MULTILINE)[1])


def misses(daemon):
    return metric(daemon, "orbit_cache_misses_total")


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
