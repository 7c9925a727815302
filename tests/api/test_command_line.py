import os
import pty
import subprocess

import numpy as np
import pytest

from harness import DEVICES, PROGRAM, operate, run

pytestmark = pytest.mark.threads


def test_both_ways_to_give_a_parameter_and_the_extension(tmp_path):
    path = tmp_path / "counts.NPY"
    done = run("render", "width=9", "--height", "4", "--re=-1", "--im", "-0.1", "-o", path,
               "--devices", DEVICES)
    assert done.returncode == 0, done.stderr
    assert np.load(path).shape == (4, 9)
    assert path.read_bytes() == operate("render", width=9, height=4, re=-1, im=-0.1, format="npy")


@pytest.mark.parametrize("words, cause", [
    (["rendre"], "rendre"), (["render"], "-o FILE"), (["render", "-o", "m.gif"], ".png"),
    (["render", "format=npy", "-o", "m.png"], "format=npy"), (["render", "--width"], "width"),
    (["render", "spam=1", "-o", "m.png"], "span"), (["render", "re=1", "re=2"], "repeated"),
    (["render", "location=none.kfr", "-o", "m.png"], "none.kfr"),
    (["render", "--devices", "gpu", "-o", "m.png"], "cuda:0")])
def test_bad_usage(tmp_path, words, cause):
    done = run(*words, cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr.decode()
    assert not list(tmp_path.iterdir())


def test_a_failure_keeps_the_old_file(tmp_path):
    (path := tmp_path / "m.png").write_text("old")
    assert run("render", "span=0", "-o", path, "--devices", "cpu").returncode == 2
    assert path.read_text() == "old"


def test_a_full_disk():
    done = run("render", "width=64", "format=png", "-o", "/dev/full", "--devices", "cpu")
    assert done.returncode == 1 and b"No space left" in done.stderr


def test_help_and_version():
    assert b"Escape radius" in run("render", "--help").stdout
    assert b"render" in run("--help").stdout
    assert run("--version").stdout.startswith(b"mandeld ")


def test_without_a_gpu_auto_says_so_and_cuda_refuses():
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    fallen_back = run("devices", env=hidden)
    assert b"cpu" in fallen_back.stdout and b"no GPU" in fallen_back.stderr
    assert run("devices", "--devices", "cuda", env=hidden).returncode == 1


def test_progress_shows_on_a_terminal_and_an_interrupt_leaves_nothing(tmp_path):
    screen, terminal = pty.openpty()
    process = subprocess.Popen([PROGRAM, "render", "iterations=1e12", "shortcuts=off", "cycle=9",
                                "-o", tmp_path / "m.png", "--devices", DEVICES], stderr=terminal)
    os.close(terminal)
    try:
        while b"%" not in os.read(screen, 1000):
            pass
    finally:
        process.terminate()
        process.wait()
        os.close(screen)
    assert not list(tmp_path.iterdir())


def test_an_output_keeps_its_privacy_and_standard_output_its_place(tmp_path):
    words = [PROGRAM, "distance", "a=random:1x1", "format=csv", "--devices", DEVICES, "-o"]
    (path := tmp_path / "d.csv").touch(0o600)
    subprocess.run([*words, path], check=True)
    assert path.stat().st_mode & 0o777 == 0o600
    with path.open("a") as appended:
        subprocess.run([*words, "/dev/stdout"], stdout=appended, check=True)
    assert path.read_text() == "0\n0\n"


def test_output_that_is_lost_is_a_failure():
    with open("/dev/full", "w") as full:
        assert subprocess.run([PROGRAM, "--version"], stdout=full).returncode == 1
