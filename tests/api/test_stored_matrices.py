"""Matrices that are stored once and used by name."""

import concurrent.futures
import gzip
import re
import subprocess
import sys

import numpy as np
import pytest

from harness import FAULTY_PROGRAM, ROOT, run, wait_until
from jobs import (ENDLESS, RUNNERS, counts_of_size, finish, refusal_to_serve, result_of, state_of,
                  submit)
from matrices import ask, assert_same, normal, npy
from wire import metrics

pytestmark = pytest.mark.threads


def put(daemon, name, content=None, **params):
    body = content if isinstance(content, (bytes, type(None))) else npy(content)
    return daemon.request("PUT", f"/v1/matrices/{name}", body, **params)


def delete(daemon, name):
    return daemon.request("DELETE", f"/v1/matrices/{name}")


def files_of(daemon, state=None):
    return list(((state or daemon.folder / "state") / "matrices").iterdir())


def test_store_list_download_replace_and_delete(start_daemon):
    daemon, first = start_daemon(), normal(1, 3, 2, dtype=np.float32)
    assert put(daemon, "b.1", first).status == 201
    assert put(daemon, "A_", gzip.compress(b"n;v\nx;1,5\n"), columns="v").status == 201
    assert put(daemon, "c", a="random:2x2", dtype="f64").json()["dtype"] == "f64"
    listed = daemon.get("/v1/matrices").json()["matrices"]
    assert [(each["name"], each["shape"], each["dtype"]) for each in listed] == [
        ("A_", [1, 1], "f64"), ("b.1", [3, 2], "f32"), ("c", [2, 2], "f64")]
    before = daemon.get("/v1/matrices/b.1")
    assert_same(before.array(), first)
    assert len(before.body) == listed[1]["bytes"]

    for other in np.arange(3.0), np.float64(7), np.ones((0, 4)):
        assert put(daemon, "b.1", other).status == 200
        after = daemon.get("/v1/matrices/b.1", headers={"If-None-Match": before.headers["ETag"]})
        assert_same(after.array(), np.asarray(other))
        assert_same(ask(daemon, "saxpy", a="stored:b.1", b="stored:b.1").array(),
                    np.asarray(2 * other))
    assert "line 2" in put(daemon, "b.1", b"1,2\n3\n").problem(400)
    assert daemon.get("/v1/matrices/b.1").array().shape == (0, 4)

    assert delete(daemon, "b.1").status == 204
    for reply in (delete(daemon, "b.1"), daemon.get("/v1/matrices/b.1"),
                  ask(daemon, "distance", a="stored:b.1"),
                  daemon.post("/v1/jobs/distance", a="stored:b.1")):
        assert "'b.1'" in reply.problem(404)
    wait_until(lambda: len(files_of(daemon)) == 2)


@pytest.mark.parametrize("operation, params", [
    ("distance", {"k": 3}), ("distance", {"metric": "cosine"}), ("distance", {"metric": "jaccard"}),
    ("distance", {"metric": "minkowski", "p": 3}), ("distance", {"metric": "dot", "k": 2}),
    ("matmul", {"transpose": "b"}), ("saxpy", {"alpha": 3})])
@pytest.mark.parametrize("stored_type", [np.float32, np.float64])
def test_a_stored_matrix_gives_what_an_upload_gives(daemon, operation, params, stored_type):
    matrix, other = normal(2, 40, 5, dtype=stored_type), normal(3, 40, 5, dtype=np.float32)
    name = f"same-{matrix.dtype}"
    if daemon.get(f"/v1/matrices/{name}").status == 404:  # so that other cases' forms are there
        put(daemon, name, matrix).ok()
    for dtype in {}, {"dtype": "f64"}, {"dtype": "f32"}, {}:
        for here, there in "ab", "ba":
            uploaded, stored = (ask(daemon, operation, **{here: given, there: other}, **params,
                                    **dtype).ok().body for given in (matrix, f"stored:{name}"))
            assert stored == uploaded


def test_every_kind_of_request_can_name_one(daemon):
    put(daemon, "kinds", b"[[3, 4]]", headers={"Content-Type": "application/json"}).ok()
    assert daemon.post_json("/v1/distance", {"a": [[0, 0]], "b": "stored:kinds"}).json() == [[5]]
    job = daemon.post_json("/v1/jobs/distance", {"a": "stored:kinds"}).headers["Location"]
    assert result_of(daemon, job).json() == [[0]]
    put(daemon, "copy", a="stored:kinds", dtype="f32").ok()
    assert_same(daemon.get("/v1/matrices/copy").array(), np.float32([[3, 4]]))
    assert b"daemon" in run("distance", "a=stored:kinds", "--devices=cpu", "-o", "-").stderr


def test_names_of_columns_and_integers_survive_a_kill(start_daemon, tmp_path):
    daemon = start_daemon(state_dir=tmp_path / "state")
    put(daemon, "places", b"lon,lat\n13.405,52.52\n2.3522,48.8566\n").ok()
    put(daemon, "whole", np.int64([[94906267]])).ok()
    daemon.kill()
    daemon = start_daemon(state_dir=tmp_path / "state")
    paris = b"lat,lon\n48.8566,2.3522\n"
    assert ask(daemon, "distance", a=paris, b="stored:places").array()[0, 1] == 0
    for _ in range(2):
        found = ask(daemon, "distance", a=paris, b="stored:places", metric="haversine").array()
        np.testing.assert_allclose(found, [[878, 0]], atol=1)
    assert "2^53" in ask(daemon, "matmul", a="stored:whole", b="stored:whole").problem(400)
    assert "exactly" in ask(daemon, "distance", a="stored:whole", dtype="f32").problem(400)


@pytest.mark.parametrize("name", ["..", ".a", "-a", "a%20b", "a'%3B--", "%C3%A9", "a%0D%0Ab",
                                  "x" * 129, "..%2Fjobs.db", "a%00b"])
def test_other_names_are_refused(daemon, name):
    before = files_of(daemon)
    for reply in (put(daemon, name, np.ones(1)), delete(daemon, name),
                  daemon.get(f"/v1/matrices/{name}"), daemon.get(f"/v1/distance?a=stored:{name}")):
        assert reply.status in (400, 404), reply.body
    assert set(files_of(daemon)) <= set(before)


def test_queued_jobs_keep_the_matrix_that_they_were_given(start_daemon, tmp_path):
    state = tmp_path / "state"
    daemon = start_daemon(state_dir=state)
    blockers = [submit(daemon, **ENDLESS) for _ in range(RUNNERS)]
    jobs = []
    for value in 1.0, 2.0:
        put(daemon, "m", np.full(20000, value)).ok()
        jobs.append(submit(daemon, "matmul", a="stored:m", b="stored:m"))
    assert delete(daemon, "m").status == 204
    assert 320000 < metrics(daemon)["disk_bytes"] < 340000  # both, and no copies
    assert [state_of(daemon, job) for job in jobs] == ["queued"] * 2
    asked = {"params": {"a": "stored:m", "b": "stored:m"}}
    assert daemon.get(f"{jobs[0]}/params").json() == asked
    daemon.kill()

    daemon = start_daemon(state_dir=state)
    assert put(daemon, "m", np.zeros(20000)).status == 201
    for blocker in blockers:
        daemon.post(f"{blocker}/cancel").ok()
    assert [result_of(daemon, job).array() for job in jobs] == [20000, 80000]
    wait_until(lambda: len(files_of(daemon, state)) == 1)
    assert daemon.get(f"{jobs[0]}/params").json() == asked


def test_replacing_a_matrix_does_not_disturb_requests(start_daemon):
    daemon = start_daemon(devices="slow:3", program=FAULTY_PROGRAM)
    put(daemon, "m", np.ones((300, 40))).ok()

    def use(_):
        return np.unique(ask(daemon, "saxpy", a="stored:m", b=np.float64(0), dtype="f32").array())

    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        found = pool.map(use, range(30))
        for value in range(2, 12):
            put(daemon, "m", np.full((300, 40), value)).ok()
        assert all(len(values) == 1 and 1 <= values[0] <= 11 for values in found)
    wait_until(lambda: len(files_of(daemon)) == 1)


def test_they_count_in_max_disk_and_are_never_evicted(start_daemon):
    daemon = start_daemon(max_disk="300K", job_retention=3600)
    old = submit(daemon, **counts_of_size(150))
    assert finish(daemon, old)["state"] == "done"
    assert "max-disk" in put(daemon, "large", np.ones(40000)).problem(422)
    daemon.get(old).ok()

    put(daemon, "m", np.ones(25000)).ok()
    daemon.get(old).problem(404)
    assert "max-disk" in put(daemon, "n", np.ones(25000)).problem(422)
    assert "stored matrices" in daemon.post("/v1/jobs/render", **counts_of_size(150)).problem(422)
    for _ in range(3):
        result_of(daemon, submit(daemon, **counts_of_size(60)))
    assert_same(daemon.get("/v1/matrices/m").array(), np.ones(25000))
    assert delete(daemon, "m").status == 204
    put(daemon, "n", np.ones(25000)).ok()


def test_what_is_computed_from_one_gives_way_to_other_work(start_daemon):
    daemon = start_daemon(max_memory="16M")
    put(daemon, "m", a="random:20000x100").ok()
    ask(daemon, "distance", a="random:1x100", b="stored:m", metric="cosine", k=1).ok()
    assert metrics(daemon)["memory_bytes"] > 8e6
    # The first request lets go of it just after its last byte.
    other_work = dict(a="random:1x100", b="random:30000x100", k=1)
    wait_until(lambda: ask(daemon, "distance", **other_work).status == 200)
    wait_until(lambda: metrics(daemon)["memory_bytes"] < 1e6)


@pytest.mark.mostly_arithmetic
def test_the_names_of_columns_take_memory_only_while_there_is_room(start_daemon):
    names = [f"{i:0100}x" for i in range(5000)]
    table, reverse = (f"{','.join(names[::step])}\n{','.join(map(str, range(5000)[::step]))}\n"
                      for step in (1, -1))
    daemon = start_daemon(max_memory="8M")
    for i in range(20):
        put(daemon, f"m{i}", table.encode()).ok()
    wait_until(lambda: metrics(daemon)["memory_bytes"] < len(table) / 2)
    daemon.stop()
    daemon = start_daemon(daemon.folder, max_memory="6M")
    for i in [*range(20), 0]:
        assert daemon.post("/v1/distance", reverse, b=f"stored:m{i}").array().tolist() == [[0]]


def test_it_is_sent_to_a_device_once(start_daemon):
    def bytes_sent(requests):
        daemon = start_daemon(devices="consumer-cpu", program=FAULTY_PROGRAM)
        put(daemon, "m", a="random:4000x100").ok()
        for _ in range(requests):
            ask(daemon, "distance", a="random:1x100", b="stored:m", k=1).ok()
            ask(daemon, "matmul", a="stored:m", b="random:100x1").ok()
        daemon.stop()
        return int(re.search(r"received: (\d+)", daemon.log())[1])

    assert bytes_sent(5) - bytes_sent(1) < 4000 * 100


def test_damage_is_reported_and_nothing_is_deleted(start_daemon, tmp_path):
    state = tmp_path / "state"
    daemon = start_daemon(state_dir=state)
    put(daemon, "m", np.ones(100)).ok()
    file, = files_of(daemon, state)
    file.write_bytes(file.read_bytes()[:-8])
    assert "damaged" in ask(daemon, "distance", a="stored:m").problem(500)
    daemon.stop()
    for database in state.glob("jobs.db*"):
        database.unlink()
    assert "matrices/" in refusal_to_serve(state) and file.exists()


def test_the_example_in_the_manual(daemon):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/matrices.md").read_text(), re.S)[1]
    code = code.replace("http://localhost:8484", daemon.url) + 'send("POST", "matmul", points[:1])'
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "[0 1 2] [0. 0. 0.]\n", done.stderr
    assert "RuntimeError: b is missing" in done.stderr
