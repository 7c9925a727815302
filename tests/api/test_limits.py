"""Whatever a client can make large or slow is refused by name, and harms nobody else."""

import contextlib
import http.client
import io
import itertools
import resource
import select
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image, PngImagePlugin

import usage
from harness import DEVICES, PROGRAM, Daemon, wait_until
from sanitizers import SANITIZED
from wire import (ENDLESS, HUGE_NPY, HUGE_PNG, SHORT_TIMEOUT, SMALL, Wire, ask, await_log,
                  await_queue, head, metrics)

pytestmark = [pytest.mark.plain, pytest.mark.threads]

MIB = 1 << 20
DEVICE_COUNT = len(DEVICES.split(","))


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """Default limits but for memory, in a process that dies if it takes much memory or time."""
    # Some kernels count the 64 MiB of addresses that glibc reserves for each arena as data.
    server = Daemon(tmp_path_factory.mktemp("capped"), max_memory="64M", devices="cpu",
                    env={"MALLOC_ARENA_MAX": "1"})
    resource.prlimit(server.process.pid, resource.RLIMIT_CPU, (60, 60))
    if not SANITIZED:  # sanitizers map terabytes
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (1024 * MIB, 1024 * MIB))
    yield server
    server.get(f"/v1/render?{SMALL}").ok()
    server.stop()


@pytest.mark.parametrize("prefix", ["/v1/", "/v1/jobs/"])
@pytest.mark.parametrize("operation, params, key", [
    ("render", {"width": 2 ** 20, "height": 2 ** 16 + 1}, "max-pixels"),
    ("render", {"re": "0." + "1" * 1000001}, "max-digits"),
    ("render", {"span": "1e-1000001"}, "max-digits"),
    ("render", {"zoom": "1e999999999999999999999"}, "max-digits"),
    ("render", {"iterations": 2 ** 53 + 2}, "max-iterations"),
    ("render", {"re": "1" * 12 * MIB}, "max-digits"),
    ("distance", {"a": "random:100000x100000"}, "max-memory"),
    ("distance", {"a": "random:300000x1"}, "max-result"),
], ids=lambda value: str(value)[:24])
def test_past_a_limit(capped, prefix, operation, params, key):
    assert key in capped.post_json(prefix + operation, params).problem(422)


def test_the_default_limits_admit_the_deepest_published_place(capped):
    view = {"re": "0." + "3" * 115000, "span": "1e-114514", "iterations": 5 * 10 ** 13}
    assert capped.post_json("/v1/location", view).ok().json()["iterations"] == view["iterations"]


@pytest.mark.huge
def test_past_max_memory(capped):
    column = b"1\n" * 10 ** 7
    assert "max-memory" in capped.post("/v1/distance", column, b="random:1x1").problem(422)
    wait_until(lambda: metrics(capped)["memory_bytes"] < MIB)


def png_with_text(keyword, text):
    chunks, file = PngImagePlugin.PngInfo(), io.BytesIO()
    chunks.add_text(keyword, text, zip=True)
    Image.new("RGB", (1, 1)).save(file, "PNG", pnginfo=chunks)
    return file.getvalue()


@pytest.mark.parametrize("keyword, start", [("mandeld", "re=0."), ("Comment", "Re: 0.")])
def test_text_that_inflates_past_its_share_of_max_memory(capped, keyword, start):
    png = png_with_text(keyword, start + "0" * 16 * 10 ** 6)
    with ThreadPoolExecutor(16) as pool:
        for reply in pool.map(lambda _: capped.post("/v1/movie", png), range(16)):
            assert "too large" in reply.problem(422)


def test_long_parameters_are_counted_in_max_memory(start_daemon):
    server = start_daemon()
    wait_until(lambda: usage.is_asleep(server.process))  # a worker may still hold its self test
    idle = metrics(server)["memory_bytes"]
    with Wire(server, head("POST", f"/v1/render?re=0.{'1' * 99000}", "Content-Length: 9")):
        wait_until(lambda: metrics(server)["memory_bytes"] >= idle + 99000)
    wait_until(lambda: metrics(server)["memory_bytes"] == idle)


@pytest.mark.parametrize("mark, file", [
    ("0::", "memory.max"),
    (":memory:", "memory/memory.limit_in_bytes"),
], ids=["version 2", "version 1"])
def test_max_memory_is_half_of_a_cgroups_limit(start_daemon, tmp_path, mark, file):
    """The daemon sees the test's folder in place of the cgroups, in a namespace of its own."""
    with open("/proc/self/cgroup") as groups:
        if mark not in groups.read() or subprocess.run(["unshare", "-m", "true"]).returncode:
            pytest.skip("this needs root, and that version of cgroups")
    (tmp_path / "groups/memory").mkdir(parents=True)
    (tmp_path / "groups" / file).write_text(f"{300 * MIB}\n")
    program = tmp_path / "confined"
    program.write_text(f"""#!/bin/sh
exec unshare -m sh -c 'mount --bind {tmp_path}/groups /sys/fs/cgroup && exec "$0" "$@"' \\
    {PROGRAM} "$@"
""")
    program.chmod(0o755)
    assert metrics(start_daemon(program=program))["memory_limit_bytes"] == 150 * MIB


def test_a_url_holds_two_coordinates_of_100000_digits(capped):
    digits = "0." + "3" * 99990
    capped.get(f"/v1/render?{SMALL}&re={digits}&im={digits}").ok()


@pytest.mark.parametrize("target, headers, status, cause", [
    ("/v1/render?re=" + "1" * 210000, [], 414, "POST"),
    ("/healthz", ["Filler: " + "x" * 40000], 431, "32 KiB"),
    ("/healthz", [f"Filler-{n}: x" for n in range(300)], 431, "256"),
], ids=["url", "header", "headers"])
def test_a_large_head(capped, target, headers, status, cause):
    with Wire(capped, head("GET", target, *headers)) as wire:
        assert cause in wire.reply().problem(status)


def test_no_size_of_head_harms_the_server(capped):
    for size in [*range(2 ** 18 - 1024, 2 ** 18 + 64, 64), 4 * MIB]:
        with Wire(capped) as wire, contextlib.suppress(ConnectionError):
            wire.send(head("GET", f"/v1/render?{SMALL}", "Filler: " + "x" * size))
            assert wire.response().status == 431
    capped.get("/healthz").ok()


@pytest.mark.parametrize("expect", [[], ["Expect: 100-continue"]])
def test_a_body_known_to_be_too_large_is_not_awaited(capped, expect):
    with Wire(capped, head("POST", "/v1/distance", f"Content-Length: {2 ** 32 + 1}",
                           *expect)) as wire:
        assert "max-upload" in wire.reply().problem(413)


def test_a_client_that_sends_too_much_anyway_reads_why(start_daemon):
    server = start_daemon(max_upload="1K")
    server.post("/v1/distance", b"1\n" + b" " * 1022).ok()
    for body in [b"1\n" + b" " * 1023, bytes(20 * MIB), itertools.repeat(bytes(MIB), 20)]:
        assert "max-upload" in server.post("/v1/distance", body).problem(413)


def test_an_upload_past_max_disk(start_daemon):
    server = start_daemon(max_memory="8M", max_disk="2M")
    assert "max-disk" in server.post("/v1/distance", bytes(3 * MIB)).problem(422)
    assert server.post("/v1/distance", b"1" + b" " * (3 * MIB // 2)).array().tolist() == [[0]]


def test_max_seconds(start_daemon):
    server = start_daemon(max_seconds=0.1)
    assert "max-seconds" in server.get(f"/v1/render?{ENDLESS}").problem(422)


def test_a_full_queue_says_when_to_retry_and_empties_as_clients_leave(start_daemon):
    server = start_daemon(max_queue=2)
    with contextlib.ExitStack() as clients:
        for _ in range(2 + DEVICE_COUNT):
            clients.enter_context(ask(server, ENDLESS))
        await_queue(server, 2 + DEVICE_COUNT)
        reply = server.get(f"/v1/render?{SMALL}")
        assert "max-queue" in reply.problem(503) and int(reply.headers["Retry-After"]) > 0
        server.get("/readyz").ok()
    await_queue(server, 0)
    server.get(f"/v1/render?{SMALL}").ok()


def test_max_connections(start_daemon):
    server = start_daemon(max_connections=2)
    with Wire(server, head("GET", "/healthz")) as one, Wire(server, head("GET", "/")) as two:
        one.reply().ok(), two.reply().ok()
        reply = server.get("/healthz")
        assert "max-connections" in reply.problem(503) and reply.headers["Retry-After"]
    wait_until(lambda: server.get("/healthz").status == 200)


def is_idle(server):
    def busy_seconds():
        return [device["busy_seconds"] for device in server.get("/v1/devices").json()["devices"]]

    before = busy_seconds()
    select.select([], [], [], 0.1)
    return busy_seconds() == before


def test_work_stops_when_its_client_leaves_and_others_go_on_meanwhile(start_daemon):
    server = start_daemon()
    with ask(server, ENDLESS):
        wait_until(lambda: not is_idle(server))
        server.get(f"/v1/render?{SMALL}").ok()
    await_log(server, "GET /v1/render 499")
    wait_until(lambda: is_idle(server))


@pytest.mark.mostly_arithmetic
def test_a_reader_that_stalls_holds_no_device_and_little_memory(start_daemon):
    server = start_daemon()
    with ask(server, HUGE_NPY) as wire:
        response = wire.response()
        assert int(response.headers["Content-Length"]) > 3000 * MIB
        wait_until(lambda: is_idle(server))
        assert metrics(server)["memory_bytes"] < 200 * MIB * DEVICE_COUNT
        server.get(f"/v1/render?{SMALL}").ok()
        assert len(response.read(200 * MIB)) == 200 * MIB
        response.close()
    await_queue(server, 0)


def test_a_reader_that_stalls_is_dropped(start_daemon):
    server = start_daemon(client_timeout=SHORT_TIMEOUT)
    with ask(server, HUGE_NPY) as wire:
        response = wire.response()
        assert "client-timeout" in await_log(server, "GET /v1/render 200")
        await_queue(server, 0)
        with pytest.raises((http.client.IncompleteRead, ConnectionError)):
            response.read()


@pytest.mark.parametrize("start", [b"", b"GET /healthz HTTP/1.1\r\nFiller: ",
                                   head("POST", "/v1/distance", "Content-Length: 100000")])
def test_a_writer_that_trickles_is_dropped(start_daemon, start):
    server = start_daemon(client_timeout=SHORT_TIMEOUT)
    with Wire(server, start) as wire, contextlib.suppress(ConnectionError):
        wait_until(lambda: wire.send(b"x") or select.select([wire.socket], [], [], 0)[0])
        assert wire.socket.recv(100) == b""
    await_queue(server, 0)


def test_slow_work_is_not_held_against_the_client(start_daemon):
    server = start_daemon(client_timeout=SHORT_TIMEOUT, max_seconds=SHORT_TIMEOUT + 1)
    assert "max-seconds" in server.get(f"/v1/render?{ENDLESS}").problem(422)


@pytest.mark.parametrize("query, version", [(HUGE_NPY, "1.1"), (HUGE_PNG, "1.1"),
                                            (HUGE_PNG, "1.0")])
def test_a_stream_that_is_cut_short_never_looks_whole(start_daemon, query, version):
    server = start_daemon(drain_seconds=0)
    with ask(server, query, version=version) as wire:
        response = wire.response()
        assert response.status == 200
        server.process.terminate()
        with pytest.raises((http.client.IncompleteRead, ConnectionError)):
            response.read()
    assert server.process.wait(60) == 0
