"""Jobs as a client and an operator meet them, on a machine that works."""

import contextlib
import re
import shutil
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from harness import ROOT, pixels_of, wait_until
from jobs import (ENDLESS, RUNNERS, SMALL, all_jobs, counts_of_size, finish, id_of, npy_of,
                  refusal_to_serve, result_of, start_of, state_of, stored_files, submit)

pytestmark = pytest.mark.threads


def start_endless(daemon):
    job = submit(daemon, **ENDLESS)
    start_of(daemon, job)
    return job


def test_a_job_gives_what_the_request_gives(daemon):
    direct = daemon.get("/v1/render", width=200, height=100)
    accepted = daemon.post("/v1/jobs/render", width=200, height=100)
    job = accepted.headers["Location"]
    assert (accepted.status, job) == (202, f"/v1/jobs/{accepted.json()['id']}")

    result, described = result_of(daemon, job), finish(daemon, job)
    assert np.array_equal(result.pixels(), direct.pixels())
    for header in "Content-Type", "Mandeld-Render":
        assert result.headers[header] == direct.headers[header]
    assert result.headers["Content-Disposition"].endswith(f'"render-{id_of(job)}.png"')
    assert "save;dur=" in result.headers["Server-Timing"]
    assert (described["op"], described["progress"], described["error"]) == ("render", 1, None)
    assert described["bytes"] == len(result.body)
    timing = described["timing_ms"]
    total = timing.pop("total")
    assert len(timing) > 2 and 0 < sum(timing.values()) <= total + 0.1


def test_a_job_remembers_its_parameters_but_no_files(daemon):
    params = dict(width="8", height="6", im="0." + "3" * 5000, palette="#000000,#ff8800")
    job = submit(daemon, **params)
    finish(daemon, job)
    assert daemon.get(f"{job}/params").json() == {"params": params}

    files = {"location": result_of(daemon, job).body}
    job = daemon.post_files("/v1/jobs/render?width=9", files).ok().headers["Location"]
    assert daemon.get(f"{job}/params").json() == {"params": {}}
    finish(daemon, job)
    assert daemon.get(f"{job}/params").json() == {"params": {}}


def test_a_download_can_be_given_a_name(daemon):
    result = f"{submit(daemon, **SMALL)}/result"
    disposition = daemon.get(result, wait=50, name="My_poster-1.5").headers["Content-Disposition"]
    assert disposition.startswith('attachment; filename="My_poster-1.5.')
    for name in "", 'a"b', "a\r\nb", "../a", "a" * 201:
        assert "name must be" in daemon.get(result, name=name).problem(400)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_example_in_the_manual(daemon, tmp_path):
    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs/jobs.md").read_text(), re.S)[1]
    subprocess.run(["sh", "-ec", script.replace("localhost:8484", daemon.url)], cwd=tmp_path,
                   check=True)
    assert pixels_of((tmp_path / "poster.png").read_bytes()).shape == (1500, 2000, 3)


def test_files_and_the_manner_of_asking_are_kept(daemon):
    a, b = np.arange(15.0).reshape(5, 3), np.arange(21.0).reshape(3, 7)
    accepted = daemon.post_files("/v1/jobs/matmul", {"a": npy_of(a), "b": npy_of(b)}).ok()
    assert np.array_equal(result_of(daemon, accepted.headers["Location"]).array(), a @ b)
    accepted = daemon.post_json("/v1/jobs/distance", {"a": [[0, 0], [3, 4]]}).ok()
    assert result_of(daemon, accepted.headers["Location"]).json() == [[0, 5], [5, 0]]


def test_ids_start_with_the_node(start_daemon):
    job = submit(start_daemon(node="gpu-7"), **SMALL)
    assert re.fullmatch(r"gpu-7-[0-9a-f]+", id_of(job))


@pytest.mark.parametrize("operation, body, params, status, cause", [
    ("render", None, {"widht": 5}, 400, "width"),
    ("render", None, {"span": "wide"}, 400, "span"),
    ("render", None, {"width": 2 ** 20, "height": 2 ** 20}, 422, "max-pixels"),
    ("distance", b"1,2\n3,x\n", {}, 400, "line 2"),
    ("distance", None, {"a": "random:200000x2"}, 422, "max-disk"),
])
def test_what_would_fail_is_not_accepted(daemon, operation, body, params, status, cause):
    before = len(all_jobs(daemon))
    assert cause in daemon.post(f"/v1/jobs/{operation}", body, **params).problem(status)
    assert len(all_jobs(daemon)) == before


def test_only_the_whole_id_finds_a_job(daemon):
    job = submit(daemon, **SMALL)
    for wrong in job[:-1], job[:-1] + "g", job[:-16] + "0" * 16, "/v1/jobs/'%20OR%201--":
        for method, tail in ("GET", ""), ("GET", "/result"), ("POST", "/cancel"), ("DELETE", ""):
            assert "no job" in daemon.request(method, wrong + tail).problem(404)


def test_ranges(daemon):
    job = submit(daemon, **counts_of_size(50))
    whole = result_of(daemon, job).body
    for asked, expected in ("10-19", whole[10:20]), ("-7", whole[-7:]), ("999-", whole[999:]):
        part = daemon.request("GET", f"{job}/result", headers={"Range": f"bytes={asked}"})
        assert (part.status, part.body) == (206, expected)
    beyond = daemon.request("GET", f"{job}/result", headers={"Range": f"bytes={len(whole)}-"})
    assert beyond.status == 416


def test_a_live_job_then_a_cancelled_one(start_daemon):
    daemon = start_daemon()
    job = start_endless(daemon)
    assert "running" in daemon.get(f"{job}/result").problem(409)
    assert "cancel" in daemon.request("DELETE", job).problem(409)
    began = time.monotonic()
    assert daemon.get(job, wait=0.3).json()["state"] == "running"
    assert time.monotonic() - began >= 0.3
    assert "wait" in daemon.get(job, wait=51).problem(400)

    with ThreadPoolExecutor() as pool:
        waiter = pool.submit(daemon.get, job, wait=50)
        assert daemon.post(f"{job}/cancel").json()["state"] == "cancelled"
        assert waiter.result(timeout=30).json()["state"] == "cancelled"
    assert "cancelled" in daemon.get(f"{job}/result").problem(410)
    wait_until(lambda: not stored_files(daemon))
    assert daemon.request("DELETE", job).status == 204
    daemon.get(job).problem(404)


def test_cancel_leaves_an_ended_job_alone_and_delete_removes_it(daemon):
    job = submit(daemon, "distance", b"1,2\n3,4\n")
    described = finish(daemon, job)
    assert daemon.post(f"{job}/cancel").json() == described
    assert {name for name in stored_files(daemon) if id_of(job) in name} == {
        f"results/{id_of(job)}"}
    assert daemon.request("DELETE", job).status == 204
    assert f"results/{id_of(job)}" not in stored_files(daemon)
    daemon.get(f"{job}/result").problem(404)


def test_progress_moves(start_daemon):
    daemon = start_daemon()
    job = submit(daemon, **ENDLESS | {"height": 2 ** 20, "width": 4096, "iterations": 10 ** 4})
    seen = wait_until(lambda: daemon.get(job).json()["progress"])
    assert wait_until(lambda: seen < daemon.get(job).json()["progress"] < 1)


def test_the_queue_is_bounded_and_in_order(start_daemon):
    daemon = start_daemon(max_queue=2)
    running = [start_endless(daemon) for _ in range(RUNNERS)]
    first, second = submit(daemon, **ENDLESS), submit(daemon, **SMALL)
    refused = daemon.post("/v1/jobs/render", **SMALL)
    assert "max-queue" in refused.problem(503) and refused.headers["Retry-After"]
    daemon.get("/v1/render", **SMALL).ok()

    daemon.post(f"{running[0]}/cancel")
    start_of(daemon, first)
    assert state_of(daemon, second) == "queued"
    assert daemon.post(f"{second}/cancel").json()["state"] == "cancelled"


def test_paging_outlasts_deletion(start_daemon):
    daemon = start_daemon()
    assert daemon.get("/v1/jobs").json() == {"jobs": [], "next": None}
    jobs = [submit(daemon, **SMALL) for _ in range(6)][::-1]
    for limit in 1, 3, 4, 6:
        assert [each["id"] for each in all_jobs(daemon, limit)] == list(map(id_of, jobs))

    cursor = daemon.get("/v1/jobs", limit=2).json()["next"]
    finish(daemon, jobs[1])
    daemon.request("DELETE", jobs[1]).ok()
    rest = daemon.get("/v1/jobs", after=cursor, limit=4).json()
    assert [each["id"] for each in rest["jobs"]] == list(map(id_of, jobs[2:]))
    assert rest["next"] is None
    assert "after" in daemon.get("/v1/jobs", after="x").problem(400)


def test_ended_jobs_expire_and_live_ones_do_not(start_daemon):
    daemon = start_daemon(job_retention="1s")
    live, ended = start_endless(daemon), submit(daemon, **SMALL)
    wait_until(lambda: daemon.get(ended).status == 404)
    assert state_of(daemon, live) == "running"
    assert not any(id_of(ended) in name for name in stored_files(daemon))


def test_the_oldest_results_make_room(start_daemon):
    daemon = start_daemon(max_disk="1M")
    jobs = []
    for _ in range(5):
        jobs.append(submit(daemon, **counts_of_size(300)))
        result_of(daemon, jobs[-1])
    assert [daemon.get(job).status for job in jobs] == [404, 404, 200, 200, 200]
    assert stored_files(daemon) == {f"results/{id_of(job)}" for job in jobs[2:]}


def test_a_job_waits_for_the_room_that_a_running_one_holds(start_daemon):
    daemon = start_daemon(max_disk="1M")
    holder = submit(daemon, **counts_of_size(700) | ENDLESS | {"width": 128, "height": 700})
    wait_until(lambda: stored_files(daemon))
    waiter = submit(daemon, **counts_of_size(700))
    assert daemon.get(waiter, wait=1).json()["state"] in ("queued", "running")
    daemon.post(f"{holder}/cancel")
    assert result_of(daemon, waiter).array().shape == (700, 128)


def test_a_result_that_outgrows_max_disk_fails_alone(start_daemon):
    daemon = start_daemon(max_disk="200K")
    kept = submit(daemon, **SMALL)
    result_of(daemon, kept)
    large = submit(daemon, re=0.358, im=0.5835, span=0.027, width=1600, height=1200, iterations=300)
    assert "max-disk" in finish(daemon, large)["error"]
    assert "max-disk" in daemon.get(f"{large}/result").problem(410)
    assert stored_files(daemon) == {f"results/{id_of(kept)}"}


@pytest.mark.parametrize("form", [dict(format="csv"), dict(format="json"),
                                  dict(format="csv", k=500)])
def test_text_that_outgrows_max_disk_fails_alone(start_daemon, form):
    daemon = start_daemon(max_disk="10M")
    kept = submit(daemon, "distance", a="random:1000x2")
    whole = result_of(daemon, kept).body
    large = submit(daemon, "distance", a="random:1500x2", **form)
    assert "max-disk" in finish(daemon, large)["error"]
    assert result_of(daemon, kept).body == whole


def test_a_stop_keeps_every_job(start_daemon):
    daemon = start_daemon(node="before")
    done = submit(daemon, **SMALL)
    picture, described = result_of(daemon, done), finish(daemon, done)
    running = [start_endless(daemon) for _ in range(RUNNERS)]
    queued = submit(daemon, "distance", b"0,0\n3,4\n", format="json")
    daemon.stop()

    daemon = start_daemon(daemon.folder, node="after")
    assert daemon.get(done).json() == described
    again = result_of(daemon, done)
    assert again.body == picture.body
    assert again.headers["Mandeld-Render"] == picture.headers["Mandeld-Render"]
    for job in running:
        start_of(daemon, job)
    daemon.post(f"{running[0]}/cancel")
    assert result_of(daemon, queued).json() == [[0, 5], [5, 0]]


def test_two_daemons_cannot_share_a_state_folder(daemon):
    assert "another mandeld" in refusal_to_serve(daemon.folder / "state")
    result_of(daemon, submit(daemon, **SMALL))


def test_a_newer_or_damaged_database_is_left_untouched(tmp_path):
    path = tmp_path / "jobs.db"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    for content, cause in (path.read_bytes(), "version 99"), (b"rubbish" * 999, "not a database"):
        path.write_bytes(content)
        assert cause in refusal_to_serve(tmp_path)
        assert path.read_bytes() == content


def test_damaged_files_are_reported_and_never_served(start_daemon):
    daemon = start_daemon()
    done = submit(daemon, **SMALL)
    result_of(daemon, done)
    blockers = [start_endless(daemon) for _ in range(RUNNERS)]
    queued = submit(daemon, "distance", b"0,0\n3,4\n")
    (daemon.folder / "state/results" / id_of(done)).write_bytes(b"short")
    (daemon.folder / "state/inputs" / id_of(queued)).write_bytes(b"0,0\n")
    daemon.post(f"{blockers[0]}/cancel")
    assert "damaged" in daemon.get(f"{done}/result").problem(500)
    assert "input a is missing" in finish(daemon, queued)["error"]
