"""What the release answered, this version answers too, and what any release saved, it opens.
It may add JSON fields, headers, parameters and PNG chunks, move a colour by one level, and choose
differently for `auto`. For the releases' state folders, see tests/api/test_job_upgrades.py."""

import functools
import shutil

import numpy as np
import pytest

import answers
from cases import COMMANDS, FILES, PICTURES, SERVERS
from harness import pixels_of

pytestmark = [pytest.mark.plain, pytest.mark.threads]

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


# The others are crops, or have unstable pixels that perturbation may change.
@pytest.mark.parametrize("name", [name for name in PICTURES if name.endswith(".png") and
                                  name not in ("top.png", "bottom.png", "deep.png", "fast.png")])
def test_a_saved_picture_draws_itself_again(server, name):
    again = server("plain").post("/v1/render", FILES[name]).pixels()
    then = pixels_of(FILES[name])
    if "stripes" in PICTURES[name]:  # whose grain depended on the size
        assert np.array_equal(again.any(-1), then.any(-1))
    else:
        assert np.abs(again.astype(int) - then).max() <= answers.LEVELS_ALLOWED


def differ(then, now):
    return bool(list(answers.differences(then, now)))


def test_only_additions_are_allowed():
    assert not differ({"a": [{"b": 1}]}, {"a": [{"b": 1, "c": 2}], "d": 3})
    assert differ({"a": 1}, {}) and differ({"a": 1}, {"a": 2}) and differ([1], [1, 2])
    assert not differ({"a": answers.ANY}, {"a": 2}) and differ({"a": answers.ANY}, {})


@pytest.mark.parametrize("dtype, then, near, far", [
    (np.uint64, 7, 7, 8), (np.uint8, [9, 9, 0], [8, 10, 1], [9, 11, 0]), (np.uint8, 0, 1, 255),
    (float, 2.5, 2.5001, 2.501), (float, 2.5, 2.5, np.nan), (float, np.nan, np.nan, 1)])
def test_how_far_a_pixel_may_move(dtype, then, near, far):
    then, near, far = (np.array([[pixel]], dtype) for pixel in (then, near, far))
    assert not differ(answers.sample(then), near) and differ(answers.sample(then), far)
    assert differ(answers.digest_of_array(then), far)
