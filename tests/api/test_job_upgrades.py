"""State folders of earlier versions, which must open whole for ever. Each was written by that
version, with its database dumped as SQL and its ended jobs as it listed them. Never edit one: a new
version of the schema gets a folder of its own."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

from jobs import SMALL, all_jobs, id_of, result_of, submit

VERSION_1 = Path(__file__).with_name("state-version-1")


def test_version_1_opens_whole(start_daemon, tmp_path):
    state = shutil.copytree(VERSION_1, tmp_path / "state")
    with contextlib.closing(sqlite3.connect(state / "jobs.db")) as database:
        database.executescript((state / "jobs.sql").read_text())
    daemon = start_daemon(state_dir=state, job_retention="36500d")

    listed, ended = all_jobs(daemon), json.loads((state / "ended.json").read_text())
    for now, then in zip(listed[3:], ended, strict=True):
        assert then.items() <= now.items()
    counts, distances, product, cancelled, failed, picture, table = (
        f"/v1/jobs/{each['id']}" for each in listed)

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
