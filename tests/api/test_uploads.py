"""Uploads that are still arriving: NPY goes on to the card, and a client may give up."""

import concurrent.futures
import re

import numpy as np
import pytest

from harness import FAULTY_PROGRAM, Reply, multipart, wait_until
from matrices import assert_same, npy
from wire import metrics

pytestmark = pytest.mark.threads


def factors(seed, rows=600):
    """Their product is exact in f32."""
    random = np.random.default_rng(seed)
    shapes = (rows, 999), (999, 500)
    return (random.integers(-9, 10, shape).astype(np.float32) for shape in shapes)


def pieces(daemon):
    return sum(device["tiles"] for device in daemon.get("/v1/devices").json()["devices"])


def multiply(daemon, a, b):
    return daemon.post_files("/v1/matmul", dict(a=npy(a), b=npy(b))).ok().array()


def give_up(daemon, body, content_type):
    connection = daemon.connect()
    connection.request("POST", "/v1/matmul", body[:-1000],
                       {"Content-Type": content_type, "Content-Length": len(body)})
    connection.close()


def begin(daemon, body, content_type):
    """Sends all but the last few bytes, and says whether the card was given work by then."""
    before = pieces(daemon)
    connection = daemon.connect()
    connection.putrequest("POST", "/v1/matmul")
    connection.putheader("Content-Type", content_type)
    connection.putheader("Content-Length", len(body))
    connection.endheaders(body[:-1000])
    try:
        wait_until(lambda: pieces(daemon) > before, seconds=2)
        return connection, True
    except AssertionError:
        return connection, False


def test_each_byte_is_sent_once_and_before_the_request_ends(start_daemon):
    daemon = start_daemon(devices="consumer-cpu", program=FAULTY_PROGRAM)
    uploaded = sent_early = 0
    for seed in range(8):  # pinned memory is made after the first that wants it
        a, b = factors(seed)
        body, content_type = multipart(dict(a=npy(a), b=npy(b)))
        connection, was_early = begin(daemon, body, content_type)
        connection.send(body[-1000:])
        assert_same(Reply(connection.getresponse()).ok().array(), a @ b)
        connection.close()
        uploaded, sent_early = uploaded + len(body), sent_early + was_early
    daemon.stop()
    assert sent_early >= 4
    assert int(re.search(r"received: (\d+)", daemon.log())[1]) < 1.25 * uploaded


@pytest.mark.parametrize("settings", [
    {}, dict(devices="consumer-cpu,consumer-cpu", program=FAULTY_PROGRAM)], ids=["own", "two"])
def test_a_reused_buffer_never_gives_an_earlier_upload(start_daemon, settings):
    daemon = start_daemon(**settings)

    def check(seed):
        a, b = factors(seed, rows=300 + 100 * (seed % 3))
        if seed % 4 == 1:
            give_up(daemon, *multipart(dict(a=npy(b), b=npy(a))))
        assert_same(multiply(daemon, a, b), a @ b)

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        list(pool.map(check, range(16)))


def test_an_upload_that_is_given_up_is_freed_before_its_timeout(start_daemon):
    daemon = start_daemon(client_timeout=3600)
    for size in [2000, 3000000] * 4:
        give_up(daemon, b"1" * size, "text/csv")
    # A connection is not counted until its HTTP thread takes it up.
    wait_until(lambda: daemon.log().count("POST /v1/matmul") == 8)
    wait_until(lambda: metrics(daemon)["http_connections"] == 1)
    assert metrics(daemon)["memory_bytes"] < 1e6
