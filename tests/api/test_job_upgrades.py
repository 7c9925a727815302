"""State folders of earlier versions, which must open whole for ever. Each was written by that
version, with its database dumped as SQL, and its ended jobs and its matrices as it listed them.
Never edit one: a new version of the schema gets a folder of its own."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

from jobs import SMALL, all_jobs, id_of, result_of, submit


@pytest.fixture
def open_version(start_daemon, tmp_path):
    """Gives a daemon on a copy of that folder, and its jobs' paths from the newest down."""
    def open_copy(version):
        state = shutil.copytree(folder_of(version), tmp_path / "state")
        with contextlib.closing(sqlite3.connect(state / "jobs.db")) as database:
            database.executescript((state / "jobs.sql").read_text())
        daemon = start_daemon(state_dir=state, job_retention="36500d")

        listed, ended = all_jobs(daemon), json.loads((state / "ended.json").read_text())
        assert_kept(ended, listed[-len(ended):])
        return daemon, [f"/v1/jobs/{each['id']}" for each in listed]

    return open_copy


def folder_of(version):
    return Path(__file__).with_name(f"state-version-{version}")


def assert_kept(listed_then, listed_now):
    for then, now in zip(listed_then, listed_now, strict=True):
        assert then.items() <= now.items()


def test_version_1_opens_whole(open_version):
    daemon, jobs = open_version(1)
    counts, distances, product, cancelled, failed, picture, table = jobs

    assert result_of(daemon, table).body == b"0,5\n5,0\n"
    assert result_of(daemon, picture).body == b"2\n1\n\0\0\0ppp"
    assert "iterations=4096" in result_of(daemon, picture).headers["Mandeld-Render"]
    assert "max-disk" in daemon.get(f"{failed}/result").problem(410)
    assert "cancelled" in daemon.get(f"{cancelled}/result").problem(410)

    assert result_of(daemon, product).json() == [[17], [39]]
    assert result_of(daemon, distances).json() == [[0, 13], [13, 0]]
    assert result_of(daemon, counts).array().tolist() == [[3]]

    new = submit(daemon, **SMALL)
    assert all_jobs(daemon)[0]["id"] == id_of(new)

    daemon.request("PUT", "/v1/matrices/m", b"0\n2\n").ok()
    assert result_of(daemon, submit(daemon, "distance", a="stored:m")).array()[0, 1] == 2


def test_version_2_keeps_its_jobs(open_version):
    daemon, jobs = open_version(2)
    tour, counts, by_name, of_deleted, of_replaced, cancelled, failed, picture, table = jobs

    assert result_of(daemon, table).body == b"0,5\n5,0\n"
    stored = folder_of(2) / "results" / id_of(picture)
    assert result_of(daemon, picture).body == stored.read_bytes()
    assert daemon.get(f"{picture}/params").json()["params"]["formula"] == "burning-ship"
    assert "max-disk" in daemon.get(f"{failed}/result").problem(410)
    assert "cancelled" in daemon.get(f"{cancelled}/result").problem(410)

    # These were still queued. Two of them use a matrix that has since lost its name.
    assert result_of(daemon, of_replaced).json() == [[0, 2], [2, 0]]
    assert result_of(daemon, of_deleted).json() == [[0, 7], [7, 0]]
    assert result_of(daemon, by_name).json() == [[5, 0]]
    assert result_of(daemon, counts).array().tolist() == [[2]]
    assert result_of(daemon, tour).body.count(b"FRAME\n") == 3

    new = submit(daemon, **SMALL)
    assert all_jobs(daemon)[0]["id"] == id_of(new)


def test_version_2_keeps_its_matrices(open_version):
    daemon, _ = open_version(2)
    assert_kept(json.loads((folder_of(2) / "matrices.json").read_text()),
                daemon.get("/v1/matrices").json()["matrices"])
    for name, dtype, values in [("points", "f8", [[0, 0], [3, 4]]), ("replaced", "f8", [[0], [9]]),
                                ("single", "f4", [[1, 2], [3, 4]]), ("whole", "f8", [2 ** 52, 1])]:
        matrix = daemon.get(f"/v1/matrices/{name}").array()
        assert (matrix.dtype, matrix.tolist()) == (dtype, values)
    daemon.get("/v1/matrices/deleted").problem(404)

    # `points` has the columns x and y, and `whole` holds integers, whose products must be exact.
    by_name = daemon.post("/v1/distance", b"y,x\n4,3\n", b="stored:points")
    assert by_name.array().tolist() == [[5, 0]]
    daemon.get("/v1/matmul", a="stored:whole", b="stored:whole").problem(400)
