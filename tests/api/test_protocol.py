"""What RFC 9110 and 9112 ask of replies, seen on the wire."""

import contextlib
import socket
import time

import pytest

from jobs import counts_of_size, finish, result_of, submit
from wire import HUGE_PNG, SHORT_TIMEOUT, SMALL, Wire, ask, await_log, head

pytestmark = pytest.mark.threads

TILE = "/v1/tiles/0/0/0.png"
MIB = 1 << 20


def read_to_close(wire):
    return b"".join(iter(lambda: wire.socket.recv(MIB), b""))


def head_and_rest(daemon, method, target, *headers):
    """A reply's head, and all that follows it when another request is right behind."""
    last = head("GET", "/healthz", "Connection: close")
    with Wire(daemon, head(method, target, *headers) + last) as wire:
        received = b""
        with contextlib.suppress(ConnectionResetError):  # for a request that was never read
            while data := wire.socket.recv(MIB):
                received += data
    first, _, rest = received.partition(b"\r\n\r\n")
    assert rest.startswith(b"HTTP/1.1 200") or (not rest and b"Connection: close" in first)
    return first.decode()


@pytest.fixture(scope="module")
def stored(daemon):
    job = submit(daemon, **counts_of_size(5))
    return f"{job}/result", result_of(daemon, job)


def test_head_of_a_stream_has_no_body(daemon):
    first = head_and_rest(daemon, "HEAD", f"/v1/render?{HUGE_PNG}")
    assert " 200 " in first and "image/png" in first and "Content-Length" not in first


def test_a_tile_that_is_not_modified_claims_no_length(daemon):
    tag = daemon.get(TILE).ok().headers["ETag"]
    first = head_and_rest(daemon, "GET", TILE, f"If-None-Match: {tag}")
    assert " 304 " in first and tag in first and "Content-Length" not in first


@pytest.mark.parametrize("header, value, status", [
    ("If-None-Match", "TAG", 304), ("If-None-Match", '"other", W/TAG', 304),
    ("If-None-Match", "*", 304), ("If-None-Match", '"other"', 206),
    ("If-Match", '"other", TAG', 206), ("If-Match", "*", 206),
    ("If-Match", "W/TAG", 412), ("If-Match", '"other"', 412),
])
def test_conditions_on_a_result_come_before_its_range(daemon, stored, header, value, status):
    path, whole = stored
    headers = {header: value.replace("TAG", whole.headers["ETag"]), "Range": "bytes=0-9"}
    assert daemon.get(path, headers=headers).status == status


def test_a_result_that_is_not_modified_and_its_head_give_its_whole_length(daemon, stored):
    path, whole = stored
    for method, header, status in [("GET", f"If-None-Match: {whole.headers['ETag']}", 304),
                                   ("HEAD", "Range: bytes=0-9", 200)]:
        first = head_and_rest(daemon, method, path, header)
        assert f" {status} " in first and "Content-Range" not in first
        assert f"Content-Length: {len(whole.body)}" in first


@pytest.mark.parametrize("target, status", [
    (f"http://localhost:1/v1/render?{SMALL}", 200), ("HTTPS://127.0.0.1/healthz", 200),
    ("http://localhost", 200), ("http://localhost?x=/y", 200), ("http://localhost/v1/no", 404),
    ("http://rebound.example/v1/jobs", 403),
])
def test_a_target_may_be_a_whole_url(daemon, target, status):
    with Wire(daemon, head("GET", target)) as wire:
        assert wire.reply().status == status


@pytest.mark.parametrize("end", ["terminate", "kill", "half-close", "min-rate", "client-timeout"])
def test_a_cut_stream_resets_an_http_1_0_connection(start_daemon, end):
    stalls = end in ("min-rate", "client-timeout")
    server = start_daemon(drain_seconds=0, client_timeout=SHORT_TIMEOUT if stalls else 30,
                          min_rate="100M" if end == "min-rate" else "4K")
    target = "/v1/distance?a=random:20000x2&format=csv"
    with Wire(server, head("GET", target, version="1.0")) as wire:
        assert b" 200 " in wire.socket.recv(100)
        if stalls:
            await_log(server, "client-timeout")
        elif end == "half-close":
            wire.socket.shutdown(socket.SHUT_WR)
        else:
            getattr(server.process, end)()
            server.process.wait(60)
        with pytest.raises(ConnectionResetError):
            read_to_close(wire)


def test_a_whole_stream_ends_an_http_1_0_connection_in_order(daemon):
    with Wire(daemon, head("GET", "/v1/distance?a=random:700x2&format=csv", version="1.0")) as wire:
        first, _, body = read_to_close(wire).partition(b"\r\n\r\n")
    assert b"Content-Length" not in first and body.count(b"\n") == 700


def read_at(wire, rate, size):
    """How many bytes came, of `size`, at so many a second."""
    began, total = time.monotonic(), 0
    with contextlib.suppress(ConnectionError):
        while total < size and (data := wire.socket.recv(64 * 1024)):
            total += len(data)
            time.sleep(max(began + total / rate - time.monotonic(), 0))
    return total


@pytest.mark.parametrize("source", ["job", "whole reply"])
def test_a_reader_below_min_rate_is_dropped_early(start_daemon, source):
    server = start_daemon(client_timeout=2, min_rate="4M")
    params = dict(format="npy", width=2000, height=2000, iterations=1)
    target = "/v1/render?" + "&".join(f"{name}={value}" for name, value in params.items())
    if source == "job":
        job = submit(server, **params)
        assert finish(server, job)["state"] == "done"
        target = f"{job}/result"
    with Wire(server) as wire:
        wire.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 * 1024)
        wire.send(head("GET", target))
        wire.socket.recv(1)
        taken = 0
        while "min-rate" not in server.log():
            taken += read_at(wire, MIB, MIB // 8)
            assert taken < 5 * MIB


def test_a_reader_above_min_rate_may_take_longer_than_client_timeout(start_daemon):
    server = start_daemon(client_timeout=3, min_rate="1M")
    with ask(server, "format=npy&width=2000&height=2000&iterations=1") as wire:
        assert read_at(wire, 6 * MIB, 32e6) >= 32e6
