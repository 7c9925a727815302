"""cache-dir, in a program to which every orbit seems slow."""

import json
import os
import re

import pytest

from exact import CASES
from harness import FAULTY_PROGRAM, ROOT, operate, run

pytestmark = pytest.mark.threads

TINY = dict(width=8, height=4, cycle=1)
FIELD = dict(format="npy", field="smooth")
LONG = {case["name"]: case["view"] for case in
        map(json.loads, (ROOT / "tests/long-counts.jsonl").read_text().splitlines())}
DEEP = CASES["flake"]["view"] | TINY

# Each with a limit that stops its orbit short.
PLACES = {
    "steps": (DEEP, 3000),
    "julia": (TINY | dict(julia="-1.9,0", re=0.3, im=0, span="1e-200", iterations=5000), 300),
    "folds": (TINY | dict(formula="burning-ship,celtic", re=-1.9, im="1e-301", span="1e-300",
                          iterations=5000), 300),
    "jumps": (LONG["shark-20"] | TINY, 3 * 10**6),
}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "new/orbits"


@pytest.fixture
def start(start_daemon, folder):
    return lambda **more: start_daemon(program=FAULTY_PROGRAM, env={"TEST_SLOW_ORBITS": "1"},
                                       **dict(cache_dir=folder, log_level="debug") | more)


def orbits(folder):
    return sorted(folder.glob("*.orbit"))


def records_read(daemon):
    return len(re.findall("read an orbit up to point", daemon.log()))


def draw(daemon, view):
    return daemon.get("/v1/render", **view | FIELD).ok().body


@pytest.mark.parametrize("name", PLACES)
def test_another_daemon_carries_on(start, folder, name):
    (view, shorter), first = PLACES[name], start()
    draw(first, view | dict(iterations=shorter))
    right, second = operate("render", **view | FIELD), start()
    assert draw(second, view) == right
    sizes = [file.stat().st_size for file in orbits(folder)]
    third = start()
    assert draw(third, view) == right
    assert 0 == records_read(first) < records_read(second) < records_read(third)
    assert draw(first, view) == right
    assert sizes == [file.stat().st_size for file in orbits(folder)], "nothing was computed again"


@pytest.mark.huge
def test_the_command_line_carries_on_from_a_cancelled_orbit(start, folder):
    view = CASES["kf-1e1086"]["view"] | TINY
    start().get("/v1/orbit", wait=0.001, **view).ok()
    file, = orbits(folder)
    os.utime(file, (1000, 1000))
    assert operate("render", cache_dir=folder, **view | FIELD) == operate("render", **view | FIELD)
    assert file.stat().st_mtime > 1000


def test_a_damaged_or_foreign_file_is_computed_afresh(start, folder):
    right, (file,) = draw(start(), DEEP), orbits(folder)
    whole = file.read_bytes()
    draw(start(), DEEP | dict(bailout=4))
    other, = set(orbits(folder)) - {file}

    def flipped(at):
        return whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:]

    for content in [b"", other.read_bytes(), whole[:-1], flipped(8), flipped(len(whole) // 2)]:
        file.write_bytes(content)
        assert draw(start(), DEEP) == right
        assert file.read_bytes() != content, "it is written again"


def test_the_least_recently_used_go_first(start, folder):
    folder.mkdir(parents=True)
    for age, name in enumerate(["1.orbit", "2.orbit", "notes.txt"]):
        with open(folder / name, "wb") as file:
            file.truncate(60 << 20)
        os.utime(folder / name, (1000 - age,) * 2)
    draw(start(max_cache="100M"), DEEP)
    assert len(orbits(folder)) == 2 and (folder / "1.orbit").exists()
    assert (folder / "notes.txt").exists()


@pytest.mark.parametrize("setting, said", [(dict(max_cache="1K"), "larger than max-cache"),
                                           (dict(cache_dir="/dev/null/x"), "Not a directory"),
                                           (dict(cache_dir="off"), "")])
def test_an_orbit_that_is_not_kept_is_still_drawn(start, folder, setting, said):
    daemon = start(**setting)
    assert draw(daemon, DEEP) == operate("render", **DEEP | FIELD)
    assert said in daemon.log() and not os.path.exists("off")
    assert sum(file.stat().st_size for file in orbits(folder)) == 0


def test_the_command_line_names_a_bad_size():
    assert b"max-cache" in run("render", "--max-cache", "lots", "-o", "-").stderr
