"""Starting and stopping, systemd's protocols, and devices that are lost, hung or out of memory."""

import contextlib
import http.client
import os
import signal
import socket
import subprocess
import time

import numpy as np
import pytest

from harness import DEVICES, FAULTY_PROGRAM, PROGRAM, Reply, operate, pixels_of, run, wait_until
from wire import ENDLESS, SMALL, Wire, ask, await_log, await_queue, head, metrics

pytestmark = pytest.mark.threads

PICTURE = "/v1/render?width=320&height=240&iterations=100"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


class Manager:
    """The service manager's end of sd_notify."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(str(path))
        self.socket.settimeout(120)
        self.env = {"NOTIFY_SOCKET": str(path), "WATCHDOG_USEC": "2000000"}

    def hear(self):
        return self.socket.recv(4096).decode()

    def hear_the_rest(self):
        self.socket.setblocking(False)
        heard = []
        with contextlib.suppress(BlockingIOError):
            while True:
                heard.append(self.hear())
        return heard


@pytest.fixture
def manager(tmp_path_factory):
    made = Manager(tmp_path_factory.mktemp("manager") / "notify")
    yield made
    made.socket.close()


def states(server):
    return [device["state"] for device in server.get("/v1/devices").json()["devices"]]


def refuses_connections(server):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", server.port)) != 0


def test_notify_and_watchdog(start_daemon, manager):
    server = start_daemon(env=manager.env)
    assert manager.hear() == f"READY=1\nSTATUS=Serving {server.url}/"
    assert [manager.hear() for _ in range(2)] == ["WATCHDOG=1"] * 2
    server.stop()
    assert manager.hear_the_rest()[-1] == "STOPPING=1"


@contextlib.contextmanager
def activated(listener, folder):
    """Passes the socket as systemd does: as descriptor 3, for one process id."""
    process = subprocess.Popen(
        ["sh", "-c", 'LISTEN_FDS=1 LISTEN_PID=$$ exec "$@" 3<&0 </dev/null', "sh", PROGRAM, "serve",
         "--listen=127.0.0.1:0", "--devices", DEVICES, "--state-dir", folder], stdin=listener)
    try:
        yield
        process.terminate()
        assert process.wait(60) == 0
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX])
def test_a_passed_socket_loses_no_request_across_a_restart(tmp_path_factory, family):
    folder = tmp_path_factory.mktemp("passed")
    address = ("127.0.0.1", 0) if family == socket.AF_INET else str(folder / "socket")
    with socket.create_server(address, family=family) as listener:
        for _ in range(2):
            with socket.socket(family) as client:
                client.settimeout(120)
                client.connect(listener.getsockname())
                client.sendall(head("GET", f"/v1/render?{SMALL}"))
                with activated(listener, folder):
                    response = http.client.HTTPResponse(client)
                    response.begin()
                    assert Reply(response).pixels().shape == (9, 16, 3)


def test_ipv6(start_daemon):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("there is no IPv6")
    server = start_daemon(listen="[::1]:0")
    with contextlib.closing(http.client.HTTPConnection("::1", server.port)) as connection:
        connection.request("GET", "/healthz")
        Reply(connection.getresponse()).ok()
    await_log(server, "::1 GET /healthz 200")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_takes_no_new_work_and_finishes_the_old(start_daemon, stop):
    server = start_daemon(drain_seconds=600)
    form = SMALL.encode()
    upload = head("POST", "/v1/render", "Content-Type: application/x-www-form-urlencoded",
                  f"Content-Length: {len(form)}")
    with Wire(server, upload) as old, Wire(server) as late, Wire(server) as probe, Wire(server):
        wait_until(lambda: metrics(server)["http_connections"] >= 5)
        await_queue(server, 1)
        server.process.send_signal(stop)
        wait_until(lambda: refuses_connections(server))
        for wire, path in [(late, PICTURE), (probe, "/readyz")]:
            wire.send(head("GET", path))
            assert "stopping" in wire.reply().problem(503)
        old.send(form)
        assert old.reply().pixels().shape == (9, 16, 3)
        assert server.process.wait(60) == 0


@pytest.mark.parametrize("drain_seconds, signals", [(0.2, 1), (600, 2)])
def test_the_drain_ends_at_its_limit_or_a_second_signal(start_daemon, drain_seconds, signals):
    server = start_daemon(drain_seconds=drain_seconds)
    with ask(server, ENDLESS) as wire:
        await_queue(server, 1)
        for _ in range(signals):
            server.process.terminate()
            await_log(server, "stopping")
        assert "stopping" in wire.reply().problem(503)
    assert server.process.wait(60) == 0


def test_falling_back_to_the_cpu_is_never_silent(start_daemon):
    server = start_daemon(devices="auto", env=NO_GPU)
    report = server.get("/v1/devices").json()
    assert [device["kind"] for device in report["devices"]] == ["cpu"]
    assert report["fallback"] and report["fallback"] in server.log()
    assert metrics(server)["cpu_fallback"] == 1


def test_devices_cuda_refuses_to_start_with_no_gpu(tmp_path, manager):
    done = run("serve", "--listen=127.0.0.1:0", "--devices=cuda", "--state-dir", tmp_path,
               env=os.environ | NO_GPU | manager.env)
    assert done.returncode == 1 and b"GPU" in done.stderr and manager.hear_the_rest() == []


@pytest.fixture
def faulty(start_daemon):
    return lambda devices, **more: start_daemon(program=FAULTY_PROGRAM, devices=devices, **more)


@pytest.fixture(scope="module")
def picture():
    return pixels_of(operate("render", "cpu", width=320, height=240, iterations=100))


def test_a_lost_device_shows_and_costs_no_request(faulty, picture):
    server = faulty("failing:1,slow:5")
    wait_until(lambda: np.testing.assert_array_equal(server.get(PICTURE).pixels(), picture) or
               states(server) == ["failed", "ready"])
    assert "simulated fault" in server.get("/v1/devices").json()["devices"][0]["error"]
    server.get("/readyz").ok()
    found = metrics(server)
    assert found['device_up{index="0",device="failing:1"}'] == 0
    assert found['device_failures_total{index="0",device="failing:1"}'] == 1


def test_with_no_device_left_it_is_alive_but_not_ready_and_starves_the_watchdog(faulty, manager):
    server = faulty("failing:1", env=manager.env)
    for path in [PICTURE, PICTURE, "/readyz"]:
        reply = server.get(path)
        assert "no device is left" in reply.problem(503) and reply.headers["Retry-After"]
    server.get("/healthz").ok()
    assert states(server) == ["failed"]
    wait_until(lambda: time.sleep(0.6) or not manager.hear_the_rest())


@pytest.mark.parametrize("device", ["sticky:1", "hung:1"])
def test_a_request_that_may_have_spoiled_the_process_is_not_invited_to_retry(faulty, device):
    server = faulty(device, hang_seconds=0.5, drain_seconds=600)
    assert "no device is left" in server.get(PICTURE).problem(500)
    server.kill()


def test_a_device_out_of_memory_fails_the_request_and_stays(faulty):
    server = faulty("oom:1")
    assert "out of memory" in server.get(PICTURE).problem(503)
    assert states(server) == ["ready"]
    server.get("/readyz").ok()


def test_a_refused_product_fails_the_request_and_no_device(faulty, picture):
    server = faulty("refusing,refusing")
    params = {"a": "random:8x8", "b": "random:8x8"}
    assert "simulated fault" in server.get("/v1/matmul", **params).problem(500)
    job = server.post("/v1/jobs/matmul", **params).ok().headers["Location"]
    assert "simulated fault" in server.get(f"{job}/result", wait=50).problem(410)
    assert states(server) == ["ready", "ready"]
    assert np.array_equal(server.get(PICTURE).pixels(), picture)


@pytest.mark.parametrize("device, state", [("sticky:1", "failed"), ("hung:1", "hung")])
def test_a_spoiled_process_finishes_its_work_and_exits_for_a_restart(faulty, manager, picture,
                                                                     device, state):
    server = faulty(f"{device},slow:5", hang_seconds=2, drain_seconds=600, env=manager.env)
    with Wire(server, head("POST", "/v1/render", "Content-Length: 1")) as keeps_it_draining:
        await_queue(server, 1)
        while states(server) != [state, "ready"]:
            assert np.array_equal(server.get(PICTURE).pixels(), picture)
            manager.hear_the_rest()
        await_log(server, "stopping")
        server.get("/readyz").problem(503)
        keeps_it_draining.send(b"?")
    assert server.process.wait(60) == 1 and "restart" in server.log()
