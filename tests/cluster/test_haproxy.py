"""config/haproxy.cfg in front of three daemons."""

import http.client
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import ROOT, wait_until
from jobs import ENDLESS
from servers import Balancer, stop

NODES = re.findall(r"(?m)^ +server (\S+)", (ROOT / "config/haproxy.cfg").read_text())
VIEW = dict(width=96, height=64, iterations=100)


@pytest.fixture
def daemons(start_daemon):
    return {node: start_daemon(node=node) for node in NODES}


@pytest.fixture
def balancer(daemons, tmp_path):
    running = Balancer(tmp_path, daemons)
    yield running
    stop(running.process)


def submit_to_every_node(balancer):
    paths = {}
    for _ in range(4 * len(NODES)):
        reply = balancer.post("/v1/jobs/render", **VIEW).ok()
        paths[reply.json()["id"].rpartition("-")[0]] = reply.headers["Location"]
    assert set(paths) == set(NODES)
    return paths


def test_renders_and_tiles_are_spread_over_every_daemon(balancer, daemons):
    for path, params in (("/v1/render", VIEW), ("/v1/tiles/1/0/0.png", {})):
        assert len({balancer.get(path, **params).ok().body for _ in range(12)}) == 1
        wait_until(lambda: all(path in daemon.log() for daemon in daemons.values()))


def test_the_longest_coordinates_pass(balancer):
    digits = "0." + "123456789" * 11000
    assert balancer.get("/v1/render", re=digits, im=digits, **VIEW).pixels().shape == (64, 96, 3)


def test_no_new_render_fails_when_a_daemon_is_killed_under_load(balancer, daemons):
    expected = balancer.get("/v1/render", **VIEW).ok().body
    body, headers = json.dumps(VIEW), {"Content-Type": "application/json"}
    warmed_up, killed = threading.Semaphore(0), threading.Event()

    def client(number):
        new_renders = 0
        while new_renders < 40:
            is_new = killed.is_set()
            try:
                reply = (balancer.get("/v1/render", **VIEW) if number % 2 else
                         balancer.post("/v1/render", body, headers=headers))
                assert (reply.status == 502 and not is_new) or reply.ok().body == expected
            except (http.client.HTTPException, ConnectionError):
                assert not is_new  # a reply that had begun can only be cut off
            finally:
                warmed_up.release()
            new_renders += is_new

    with ThreadPoolExecutor(8) as pool:
        clients = pool.map(client, range(8))
        try:
            assert all(warmed_up.acquire(timeout=60) for _ in range(80))
            daemons[NODES[0]].kill()
        finally:
            killed.set()
        list(clients)
    wait_until(lambda: f"{NODES[0]} is DOWN" in balancer.log())


def test_a_request_under_which_a_daemon_dies_goes_to_no_other(balancer, daemons):
    def is_busy(daemon):
        return daemon.get("/v1/devices").json()["devices"][0]["busy_seconds"] > idle[daemon] + 0.2

    idle = {daemon: daemon.get("/v1/devices").json()["devices"][0]["busy_seconds"]
            for daemon in daemons.values()}
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(balancer.get, "/v1/render", **ENDLESS)
        try:
            wait_until(lambda: next(filter(is_busy, idle), None)).kill()
            assert "no other" in reply.result(30).problem(502)
        finally:
            for daemon in daemons.values():
                daemon.kill()


def test_stored_matrices_are_used_through_it_but_never_changed(balancer, daemons):
    for daemon in daemons.values():
        daemon.request("PUT", "/v1/matrices/m", b"0,0\n3,4\n").ok()
    for method, body in ("PUT", b"0,0\n6,8\n"), ("DELETE", None):
        for path in "/v1/matrices/m", "/v1/%6datrices/m", "/prefix/v1/matrices/m":
            assert "every daemon" in balancer.request(method, path, body).problem(405)
    for _ in NODES:
        assert balancer.get("/v1/distance", a="stored:m", condensed="on").array().tolist() == [5]


def test_a_jobs_requests_go_to_the_node_that_holds_it(balancer):
    expected = balancer.get("/v1/render", **VIEW).ok().body
    for path in submit_to_every_node(balancer).values():
        for _ in NODES:
            assert balancer.get(path, wait=50).ok().json()["state"] == "done"
            assert balancer.get(f"{path}/result").ok().body == expected
        balancer.request("DELETE", path).ok()
        balancer.get(path).problem(404)
    balancer.get("/v1/jobs/elsewhere-" + "1" * 28).problem(404)


def test_a_job_is_unavailable_and_not_lost_while_its_node_is_down(balancer, daemons, start_daemon):
    node = NODES[1]
    path, dead = submit_to_every_node(balancer)[node], daemons[node]
    dead.kill()
    assert "node" in balancer.get(path).problem(503)
    wait_until(lambda: f"{node} is DOWN" in balancer.log())
    assert "node" in balancer.get(path).problem(503)

    start_daemon(dead.folder, node=node, listen=f"127.0.0.1:{dead.port}")
    wait_until(lambda: f"{node} is UP" in balancer.log())
    assert balancer.get(path, wait=50).ok().json()["state"] == "done"
