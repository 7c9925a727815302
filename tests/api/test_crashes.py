"""kill -9 at random moments. TEST_KILL_ROUNDS says how many."""

import http.client
import itertools
import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from harness import wait_until
from jobs import (ENDLESS, SMALL, all_jobs, finish, id_of, npy_of, result_of, start_of,
                  stored_files, submit)

pytestmark = pytest.mark.threads

ROUNDS = int(os.environ.get("TEST_KILL_ROUNDS", 4))
CLIENTS = 3


def samples(daemon):
    """Work of several kinds, each with its result from a direct request."""
    points = np.random.default_rng(1).random((300, 40))
    for operation, body, params in [
        ("render", None, {"width": 90, "height": 60, "iterations": 100, "format": "dat"}),
        ("render", None, {"width": 400, "height": 300, "iterations": 2000, "format": "npy"}),
        ("distance", npy_of(points), {}),
        ("distance", npy_of(points[:50]), {"format": "csv", "k": 3}),
    ]:
        yield operation, body, params, daemon.post(f"/v1/{operation}", body, **params).ok().body


def keep_busy(daemon, work, accepted, chance, first_accepted):
    """Submits and downloads until the daemon dies."""
    try:
        while True:
            operation, body, params, expected = chance.choice(work)
            job = submit(daemon, operation, body, **params)
            accepted.append((job, expected))
            first_accepted.set()
            job, expected = chance.choice(accepted[-8:])
            reply = daemon.get(f"{job}/result", wait=chance.choice([0, 0.2]))
            assert reply.status in (409, 410) or reply.ok().body == expected
    except (OSError, http.client.HTTPException):
        pass


def test_no_accepted_job_is_lost_or_wrong(start_daemon):
    daemon = start_daemon(max_queue=10 ** 4)
    work, accepted, resumed = list(samples(daemon)), [], 0
    seeds = map(random.Random, itertools.count())
    for _ in range(ROUNDS):
        with ThreadPoolExecutor() as pool:
            first_accepted = threading.Event()
            clients = [pool.submit(keep_busy, daemon, work, accepted, next(seeds), first_accepted)
                       for _ in range(CLIENTS)]
            first_accepted.wait(60)
            time.sleep(next(seeds).uniform(0, 0.3))
            daemon.kill()
        for client in clients:
            client.result()
        daemon = start_daemon(daemon.folder, max_queue=10 ** 4)
        resumed += "carrying on" in daemon.log()

    # A job can also be stored just before a kill that cuts off its 202.
    stored = [each["id"] for each in all_jobs(daemon)]
    assert ROUNDS <= len(accepted) <= len(stored) <= len(accepted) + CLIENTS * ROUNDS
    struck = {name for name in stored
              if "restart 3 times" in (finish(daemon, f"/v1/jobs/{name}")["error"] or "")}
    assert len(struck) <= ROUNDS // 2  # its second and third strikes are its alone
    for job, expected in accepted:
        assert id_of(job) in struck or result_of(daemon, job).body == expected
    for name in set(stored) - struck - {id_of(job) for job, _ in accepted}:
        assert result_of(daemon, f"/v1/jobs/{name}").body in [each[-1] for each in work]
    assert stored_files(daemon) == {f"results/{name}" for name in set(stored) - struck}
    print(f"\n{ROUNDS} kills, {resumed} with jobs live; {len(accepted)} accepted jobs, "
          f"{len(struck)} failed by strikes and the others right")


def keep_replacing(daemon, values, accepted):
    try:
        for value in values:
            daemon.request("PUT", "/v1/matrices/m", npy_of(np.full(50000, float(value)))).ok()
            accepted.append(value)
    except (OSError, http.client.HTTPException):
        pass


def test_a_matrix_is_the_last_one_accepted_or_the_next(start_daemon):
    daemon, values, chance = start_daemon(), itertools.count(), random.Random(0)
    for _ in range(ROUNDS):
        accepted = []
        with ThreadPoolExecutor() as pool:
            client = pool.submit(keep_replacing, daemon, values, accepted)
            wait_until(lambda: accepted or client.done())
            time.sleep(chance.uniform(0, 0.05))
            daemon.kill()
        client.result()
        daemon = start_daemon(daemon.folder)
        found = daemon.get("/v1/matrices/m").array()
        assert found.shape == (50000,) and set(found) in ({accepted[-1]}, {accepted[-1] + 1})
        wait_until(lambda: len(stored_files(daemon)) == 1)
        assert not list((daemon.folder / "state").glob("*.orphan"))


def test_a_job_under_which_the_daemon_dies_three_times_fails_and_leaves_no_litter(start_daemon):
    daemon = start_daemon()
    job = submit(daemon, **ENDLESS)
    orphan = "gone-" + "1" * 28
    for subfolder, number in [("inputs", signal.SIGKILL), ("inputs", signal.SIGTERM),
                              ("partial", signal.SIGUSR1), ("results", signal.SIGINT),
                              ("results", signal.SIGKILL)]:
        start_of(daemon, job)
        wait_until(lambda: f"partial/{id_of(job)}" in stored_files(daemon))
        daemon.process.send_signal(number)
        daemon.process.wait(60)
        (daemon.folder / "state" / subfolder / orphan).write_bytes(b"left by a crash")
        daemon = start_daemon(daemon.folder)
        assert stored_files(daemon) <= {f"partial/{id_of(job)}"}
    assert "crashed or was killed" in daemon.get(f"{job}/result").problem(410)
    result_of(daemon, submit(daemon, **SMALL))
