"""config/mandeld-sbatch on a cluster of two nodes."""

import json
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import ONE_DEVICE, PROGRAM, ROOT, operate, wait_until
from servers import Slurm

POSTER = dict(width=1500, height=200, dpi=300)
MOVIE = dict(width=64, height=36, seconds=1, fps=10)
TOUR = [dict(at=1, re=-1.762, im=-0.028, span=0.1, rotate=30), dict(at=2, span=1e-3, offset=0.5)]
KFR = "Re: -0.743643887037158704752191506\nIm: 0.131825904205311970493132056\nZoom: 1e18\n"

# Stands between Slurm and the program: notes each part that starts, and holds or fails the one that
# the test names, halfway through its file.
WRAPPER = """#!/bin/bash
folder=$(dirname "$0") part=${{SLURM_ARRAY_TASK_ID-}}
if [[ $part ]]; then
    echo "$part $SLURMD_NODENAME" >>"$folder/started"
    echo half a file >"${{@: -1}}"
    [[ ! -e $folder/fail$part ]] || kill -9 $$
    while [[ -e $folder/hold$part ]]; do sleep 0.1; done
elif [[ $1 == join ]]; then
    scontrol show job "$SLURM_JOB_ID" >"$folder/join"
fi
exec {program} "$@"
"""


@pytest.fixture(scope="module")
def slurm():
    with tempfile.TemporaryDirectory(prefix="slurm-") as name:
        Path(name).chmod(0o755)  # munged wants its socket where every user can reach it
        cluster = Slurm(Path(name))
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()


class User:
    def __init__(self, slurm, folder):
        self.slurm, self.folder = slurm, folder
        folder.mkdir()
        (folder / "spot.kfr").write_text(KFR)
        (folder / "mandeld").write_text(WRAPPER.format(program=shlex.quote(str(PROGRAM))))
        (folder / "mandeld").chmod(0o755)
        (folder / "started").touch()

    def try_to_submit(self, operation, request, output, parts, *options):
        words = [f"{name}={value}" for name, value in request.items()]
        return self.slurm.run(ROOT / "config/mandeld-sbatch", operation, f"parts={parts}", *words,
                              f"devices={ONE_DEVICE}", "-o", output, "--", *options,
                              cwd=self.folder, env={"MANDELD": "./mandeld"})

    def submit(self, *arguments):
        done = self.try_to_submit(*arguments)
        assert done.returncode == 0, done.stderr
        return re.findall(r"Job (\d+)", done.stdout)

    def result(self, output):
        self.slurm.wait_for_jobs()
        assert (self.folder / output).exists(), [
            log.read_text() for log in self.folder.glob("*.parts/*.log")]
        return (self.folder / output).read_bytes()

    def started(self, column=0):
        return sorted((self.folder / "started").read_text().split()[column::2])


@pytest.fixture
def user(slurm, tmp_path):
    return User(slurm, tmp_path / "a folder, with $odd 'marks' 100%")


def test_a_deep_movie_equals_a_single_machines(user):
    (user.folder / "lava.map").write_text("0 0 0\n255 128 0\n")
    files = {"location": "spot.kfr", "palette-file": "lava.map"}
    user.submit("movie", MOVIE | files, "zoom.y4m", 3)
    whole = operate("movie", ONE_DEVICE, **MOVIE,
                    **{name: user.folder / file for name, file in files.items()})
    assert user.result("zoom.y4m") == whole
    assert user.started() == ["0", "1", "2"]
    assert not list(user.folder.glob("*.parts/*.y4m"))


@pytest.mark.parametrize("keyframes", ["tour.json", json.dumps(TOUR)], ids=["file", "text"])
def test_a_tour_of_a_stretched_hybrid_equals_a_single_machines(user, keyframes):
    (user.folder / "tour.json").write_text(json.dumps(TOUR))
    request = dict(width=64, height=36, fps=5, iterations=200, stretch="1.7,35",
                   formula="burning-ship,absy sqr add")
    user.submit("movie", request | {"keyframes": keyframes}, "tour.y4m", 2)
    (user.folder / "tour.json").write_text("[]")  # the parts have their own copy
    assert user.result("tour.y4m") == operate("movie", ONE_DEVICE, keyframes=json.dumps(TOUR),
                                              **request)


@pytest.mark.parametrize("output, format", [("poster.jpg", "jpeg"), ("poster.exr", "exr")])
def test_a_poster_can_be_a_jpeg_or_an_exr(user, output, format):
    user.submit("render", POSTER, output, 2)
    assert user.result(output) == operate("render", ONE_DEVICE, format=format, **POSTER)


def test_a_movie_can_end_as_mp4(user):
    user.submit("movie", MOVIE | {"crf": 36}, "zoom.mp4", 2, "--nodelist=box2",
                "--account", "physics", "--gres", "card:1", "--time=7", "--comment=gpu")
    mp4 = user.result("zoom.mp4")
    assert mp4[4:8] == b"ftyp" and mp4.count(b"crf=34.0") == 2  # each part has its encoder's note
    assert user.started(column=1) == ["box2", "box2"]
    join = (user.folder / "join").read_text()
    assert {"Account=physics", "TimeLimit=00:07:00", "NodeList=box2"} <= set(join.split())
    assert "card" not in join and "Comment=gpu" in join


def test_the_join_keeps_its_gpu_where_a_job_must_have_one(user, slurm, monkeypatch):
    strict = user.folder / "sbatch"
    strict.write_text(f'#!/bin/bash\n[[ $* == *--gres* ]] && exec {shutil.which("sbatch")} "$@"\n')
    strict.chmod(0o755)
    monkeypatch.setitem(slurm.env, "PATH", f"{user.folder}:{slurm.env['PATH']}")
    user.submit("render", POSTER, "poster.png", 2, "--gres=card:1")
    assert user.result("poster.png") == operate("render", ONE_DEVICE, **POSTER)
    assert "card" in (user.folder / "join").read_text()


def test_a_requeued_task_does_no_harm(user, slurm):
    (user.folder / "hold1").touch()
    array, _ = user.submit("render", POSTER, "poster.png", 3)
    wait_until(lambda: user.started() == ["0", "1", "2"], 120)
    assert set(user.started(column=1)) == {"box1", "box2"}

    slurm.run("scontrol", "requeue", f"{array}_1", check=True)
    wait_until(lambda: user.started().count("1") == 2, 180)
    (user.folder / "hold1").unlink()
    assert user.result("poster.png") == operate("render", ONE_DEVICE, **POSTER)


def test_after_a_failure_only_the_missing_part_is_made(user, slurm):
    (user.folder / "fail1").touch()
    user.submit("render", POSTER, "poster.png", 3)
    slurm.wait_for_jobs()
    assert not (user.folder / "poster.png").exists()
    (user.folder / "fail1").unlink()

    other = POSTER | {"palette": "hue"}
    user.submit("render", other, "poster.png", 3)
    assert user.result("poster.png") == operate("render", ONE_DEVICE, **other)

    (user.folder / "started").write_text("")
    user.submit("render", POSTER, "poster.png", 3)
    assert user.result("poster.png") == operate("render", ONE_DEVICE, **POSTER)
    assert user.started() == ["1"]


@pytest.mark.parametrize("operation, request_, output, message", [
    ("render", {"widht": 5}, "poster.png", "width"),
    ("render", {"location": "absent.kfr"}, "poster.png", "absent.kfr"),
    ("render", {}, "poster.mp4", ".png"),
    ("movie", {"keyframes": '[{"at": 1, "span": 0}]'}, "tour.y4m", "key 1: span"),
    ("movie", {"crf": 99}, "zoom.mp4", "crf"),
    ("movie", {"width": 65}, "zoom.mp4", "even"),
])
def test_a_mistake_is_refused_before_anything_is_queued(user, operation, request_, output, message):
    done = user.try_to_submit(operation, request_, output, 2)
    assert done.returncode == 2 and message in done.stderr, done.stderr
    assert not list(user.folder.glob("*.parts"))
