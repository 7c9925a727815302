"""What the release answered, this version answers too, and what it saved, this version opens.
It may add JSON fields, headers, parameters and PNG chunks. For the release's state folder, see
tests/api/test_job_upgrades.py."""

import functools
import shutil

import numpy as np
import pytest

import answers
from cases import COMMANDS, FILES, SERVERS
from harness import pixels_of

RECORDED = answers.recorded()


@pytest.fixture(scope="module")
def server(daemon, tmp_path_factory):
    started = []

    @functools.cache
    def named(name):
        if name == "plain":
            return daemon
        started.append(answers.start_server(name, tmp_path_factory.mktemp(name)))
        return started[-1]

    yield named
    for each in started:
        each.stop()


@pytest.mark.parametrize("name, case", [(name, case) for name, (_, requests) in SERVERS.items()
                                        for case in requests])
def test_request(server, name, case):
    assert not list(answers.differences(RECORDED[name, case], answers.ask(server(name), case)))


@pytest.mark.parametrize("case", COMMANDS)
def test_command(tmp_path, case):
    if "mp4" in case and not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    assert not list(answers.differences(RECORDED["command", case], answers.run(tmp_path, case)))


@pytest.mark.parametrize("name", ["home.png", "styled.png", "julia.png", "box.png", "seahorse.png"])
def test_a_saved_picture_draws_itself_again(server, name):
    again = server("plain").post("/v1/render", FILES[name]).pixels()
    assert np.array_equal(again, pixels_of(FILES[name]))


def test_only_additions_are_allowed():
    def differ(then, now):
        return bool(list(answers.differences(then, now)))

    assert not differ({"a": [{"b": 1}]}, {"a": [{"b": 1, "c": 2}], "d": 3})
    assert differ({"a": 1}, {}) and differ({"a": 1}, {"a": 2}) and differ([1], [1, 2])
    assert not differ([[1, 0, 7]], np.array([[0, 7]], np.uint64))
    assert differ([[1, 0, 7]], np.array([[7, 8]], np.uint64))
    assert differ([[0, 0, [9, 9, 9]]], np.array([[[9, 11, 9]]], np.uint8))
    assert differ([[0, 0, 2.5]], np.array([[np.nan]])) and differ([[0, 0, None]], np.ones((1, 1)))
