"""Matrix work can be cancelled, counts its memory, and suits small and slow cards."""

import re
import resource
import time

import numpy as np
import pytest

import usage
from harness import FAULTY_PROGRAM, array_of, run, wait_until
from matrices import ask, assert_same, compute, npy
from sanitizers import SANITIZED
from wire import metrics


@pytest.mark.huge
def test_sorting_one_long_list_of_neighbours_stops_when_the_client_leaves(start_daemon):
    daemon = start_daemon(devices="cpu")

    def pieces():
        return daemon.get("/v1/devices").json()["devices"][0]["tiles"]

    connection, at_start = daemon.connect(), pieces()
    # Equal distances make the heap quick to build, so that the time goes on sorting it.
    connection.request("POST", "/v1/distance?b=random:12000000x1&k=12000000&dtype=f32",
                       b"[[null]]")
    wait_until(lambda: pieces() > at_start, 120)
    connection.close()
    before = usage.cpu_seconds(daemon.process)
    wait_until(lambda: time.sleep(0.05) or metrics(daemon)["memory_bytes"] < 2 ** 20)
    assert usage.cpu_seconds(daemon.process) - before < 0.7


def test_a_long_list_of_neighbours_counts_as_memory(start_daemon):
    reply = start_daemon(max_memory="32M").get("/v1/distance", a="random:1x1",
                                               b="random:3000000x1", k=3000000)
    assert "k nearest" in reply.problem(422)


@pytest.mark.plain
@pytest.mark.skipif(SANITIZED, reason="sanitizers map terabytes")
@pytest.mark.parametrize("spare_mib", [30, 120, 260])
def test_a_product_under_a_limit_on_address_space(start_daemon, spare_mib):
    daemon = start_daemon(devices="cpu")
    params = {"a": "random:600x600", "b": "random:600x600"}
    a = daemon.get("/v1/saxpy", alpha=0, **params).array()
    pid = daemon.process.pid
    used = usage.address_space_bytes(daemon.process)
    resource.prlimit(pid, resource.RLIMIT_AS, (used + (spare_mib << 20), resource.RLIM_INFINITY))
    assert daemon.get("/v1/matmul", **params).status == (200 if spare_mib > 200 else 503)
    resource.prlimit(pid, resource.RLIMIT_AS, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    np.testing.assert_allclose(daemon.get("/v1/matmul", **params).array(), a @ a, rtol=1e-5)


@pytest.mark.parametrize("syntax", ["json", "csv"])
def test_empty_rows_take_room_as_text(start_daemon, syntax):
    daemon = start_daemon(max_result="1M", max_memory="16M")
    many, some = npy(np.ones((150000000, 0))), npy(np.ones((100000, 0)))
    assert "max-result" in ask(daemon, "saxpy", a=many, b=many, format=syntax).problem(422)
    assert ask(daemon, "saxpy", a=many, b=many).array().shape == (150000000, 0)
    text = ask(daemon, "saxpy", a=some, b=some, format=syntax).ok()
    assert text.json() == [[]] * 100000 if syntax == "json" else text.body == b"\n" * 100000


@pytest.mark.huge
@pytest.mark.parametrize("words", [
    ["matmul", "a=random:256x4096", "b=random:4096x1024"],
    ["matmul", "a=random:8192x256", "b=random:256x256"],
    ["distance", "a=random:128x1024", "b=random:2048x1024"],
    ["distance", "a=random:20000x64", "b=random:128x64", "k=1"],
], ids=" ".join)
def test_steps_stay_short_on_a_card_that_is_slow_at_f64(words):
    done = run(*words, "dtype=f64", "--devices=consumer-cpu", "-o", "-", program=FAULTY_PROGRAM)
    assert float(re.search(rb"longest launch: (\S+)", done.stderr)[1]) < 0.04
    usual = run(*words, "dtype=f64", "--devices=cpu", "-o", "-")
    if words[0] == "matmul":
        np.testing.assert_allclose(array_of(done.stdout), array_of(usual.stdout), rtol=1e-13)
    else:
        assert done.stdout == usual.stdout


@pytest.mark.huge
def test_a_matrix_of_more_than_half_of_a_card_of_6_gb(tmp_path):
    b = np.lib.format.open_memmap(tmp_path / "b.npy", "w+", np.float32, (2 ** 15, 23000))
    b[0], b[-1] = 1, np.arange(23000)  # the rest is a hole in the file
    b.flush()
    found = compute(tmp_path, "matmul", a=np.ones(2 ** 15, np.float32), b=tmp_path / "b.npy",
                    devices="consumer-cpu", program=FAULTY_PROGRAM)
    assert_same(found, b[0] + b[-1])
    (tmp_path / "b.npy").unlink()
