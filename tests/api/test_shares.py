"""No client's work takes all the memory or the devices: small requests start, and requests with no
token have a share of their own."""

import contextlib

import pytest

from harness import wait_until
from wire import SMALL, Wire, head, metrics

pytestmark = pytest.mark.threads

TOKEN = "s3cret-0f-the-test"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
HEAVY = "samples=8&coloring=distance&iterations=1e12&shortcuts=off&cycle=1"
HEAVY_TILE = f"/v1/tiles/10/500/511@2x.png?{HEAVY}"
TINY = dict(width=8, height=8, format="npy", cycle=1)


def deep_tile(im, iterations):
    """Beside the neck, where the orbit of -0.75 + i·im has π / im points."""
    middle = 2 ** 99
    return f"/v1/tiles/100/{middle}/{middle}.png?center=-0.75,{im}&iterations={iterations}"


@pytest.fixture
def start_public(start_daemon, tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    return lambda **settings: start_daemon(token_file=tmp_path / "token", public_tiles="on",
                                           max_public_seconds=3600, devices="cpu", **settings)


def await_work(daemon, **options):
    wait_until(lambda: daemon.get("/v1/devices", **options).json()["devices"][0]["busy_seconds"]
               > 0.5)


def test_parked_public_tiles_hold_up_no_other_request(start_public):
    daemon = start_public(max_memory="1G")
    with contextlib.ExitStack() as clients:
        for _ in range(12):
            clients.enter_context(Wire(daemon, head("GET", HEAVY_TILE)))
        await_work(daemon, headers=BEARER)
        daemon.get(f"/v1/render?{SMALL}", headers=BEARER).ok()
        daemon.get("/v1/render?re=3&width=256&height=64&samples=8&coloring=distance",
                   headers=BEARER).ok()
        daemon.get("/v1/tiles/0/0/0.png?iterations=20").ok()


@pytest.mark.parametrize("method, path", [("POST", "/v1/jobs/render"), ("GET", "/v1/render")])
def test_a_small_request_starts_beside_slow_posters(start_daemon, method, path):
    daemon = start_daemon(max_memory="256M", devices="cpu")
    poster = head(method, f"{path}?re=0&im=0&span=0.01&width=8000&height=8000&{HEAVY}")
    with contextlib.ExitStack() as clients:
        for _ in range(24):
            clients.enter_context(Wire(daemon, poster))
        await_work(daemon)
        daemon.get(f"/v1/render?{SMALL}").ok()


def test_public_orbits_leave_the_rest_of_the_memory(start_public):
    daemon = start_public(max_memory="32M")
    tiles = [Wire(daemon, head("GET", deep_tile(f"{digit}e-9", "1e12"))) for digit in range(1, 5)]
    with contextlib.ExitStack() as clients:
        for tile in tiles:
            clients.enter_context(tile)
        daemon.get("/v1/render", headers=BEARER, **TINY, re=-0.75, im="1e-9", span="1e-30",
                   iterations=400000).ok()
        for reply in map(Wire.reply, tiles):
            assert reply.status in (422, 503) and "no token" in reply.json()["detail"]


def test_public_orbits_evict_only_each_other(start_public):
    daemon = start_public(max_memory="32M")
    view = TINY | dict(re=-0.75, im="1e-9", span="1e-30", iterations=200000)
    daemon.get("/v1/render", headers=BEARER, **view).ok()
    for digit in range(2, 10):
        assert daemon.request("HEAD", deep_tile(f"{digit}e-9", 100000)).status == 200
    before = metrics(daemon, headers=BEARER)
    daemon.get("/v1/render", headers=BEARER, **view).ok()
    assert metrics(daemon, headers=BEARER)["orbit_cache_hits_total"] > before[
        "orbit_cache_hits_total"]


@pytest.mark.parametrize("sent", [b"", b"GET /he", head("GET", "/healthz"),
                                  head("GET", HEAVY_TILE)], ids=["nothing", "half", "one", "tile"])
def test_connections_with_no_token_give_way(start_public, sent):
    daemon = start_public(max_connections=4)
    trusted = head("GET", "/v1/devices", f"Authorization: Bearer {TOKEN}")
    with contextlib.ExitStack() as clients:
        holder = clients.enter_context(Wire(daemon, trusted))
        holder.reply().ok()
        for _ in range(8):
            clients.enter_context(Wire(daemon, sent))
        daemon.get(f"/v1/render?{SMALL}", headers=BEARER).ok()
        holder.send(trusted)
        holder.reply().ok()


def test_a_public_tile_takes_no_body(start_public):
    daemon = start_public()
    assert "no body" in daemon.get("/v1/tiles/0/0/0.png", body="iterations=5").problem(400)


def test_the_cpus_smaller_patches_give_the_same_pixels(start_daemon):
    view = "/v1/render?width=600&height=40&samples=4&coloring=distance&shading=distance"
    small, large = (start_daemon(max_memory=size, devices="cpu").get(view).pixels()
                    for size in ("16M", "8G"))
    assert (small == large).all()
