"""The movie operation, against `render`, BT.709 in NumPy, and ffmpeg's decoder."""

import contextlib
import io
import json
import os
import re
import shutil
import signal
import subprocess
import urllib.parse
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness import (DEVICES, FAULTY_PROGRAM, ONE_DEVICE, PROGRAM, ROOT, array_of, operate,
                     picture_of, pixels_of, run, wait_until)
from jobs import id_of, start_of, submit

PLACES = {case["name"]: case["view"] for case in
          map(json.loads, (ROOT / "tests/escape-counts.jsonl").read_text().splitlines())}
SEAHORSE = dict(re="-0.743643887037151", im="0.13182590420533", span="1e-7", iterations=3000,
                width=64, height=36)
SHORT = SEAHORSE | dict(seconds=1, fps=6)
ENDLESS = dict(width=64, height=36, span=1, iterations=100, cycle=10, seconds=100000)

needs_ffmpeg = pytest.mark.skipif(not (shutil.which("ffmpeg") and shutil.which("ffprobe")),
                                  reason="ffmpeg is not installed")


def words_of(params):
    return [f"{name.replace('_', '-')}={value}" for name, value in params.items()]


def movie_to(path, params, **options):
    return run("movie", *words_of(params), "--devices", DEVICES, "-o", path, **options)


def split_y4m(y4m):
    """The header's words, and each frame's bytes."""
    line, body = y4m.split(b"\n", 1)
    words = line.decode().split()
    width, height = int(words[1][1:]), int(words[2][1:])
    size = 6 + width * height + 2 * -(-width // 2) * -(-height // 2)
    frames = np.frombuffer(body, np.uint8).reshape(-1, size)
    assert all(frame[:6].tobytes() == b"FRAME\n" for frame in frames)
    return words, frames[:, 6:]


def frames_of(**params):
    return split_y4m(operate("movie", **params))[1]


def bt709(pixels):
    """The three planes, end to end and not rounded."""
    rgb = pixels / 255
    luma = rgb @ [0.2126, 0.7152, 0.0722]

    def subsampled(plane):
        even = np.pad(plane, [(0, side % 2) for side in plane.shape], "edge")
        return even.reshape(len(even) // 2, 2, -1, 2).mean((1, 3))

    planes = [16 + 219 * luma, 128 + 224 * subsampled(rgb[..., 2] - luma) / 1.8556,
              128 + 224 * subsampled(rgb[..., 0] - luma) / 1.5748]
    return np.concatenate([plane.ravel() for plane in planes])


def query_of(png):
    return dict(urllib.parse.parse_qsl(Image.open(io.BytesIO(png)).info["mandeld"]))


def png_frames(folder, **params):
    done = movie_to(folder / "f%05d.png", params)
    assert done.returncode == 0, done.stderr
    return [path.read_bytes() for path in sorted(folder.glob("f*.png"))]


# ---- Frames ----

@pytest.mark.parametrize("shape", [
    dict(width=64, height=36), dict(width=65, height=37), dict(width=1, height=1),
    dict(width=2500, height=501, palette="hue"), dict(width=3, height=700),
    dict(crop="7,3,21,9", samples=2, rotate=30, shading="relief"), dict(julia="-0.8,0.156"),
])
def test_the_end_frames_are_renders_in_bt709(shape):
    view = SEAHORSE | dict(span="0.01", iterations=200, cycle=20) | shape
    words, frames = split_y4m(operate("movie", seconds=1, fps=2, **view))
    for frame, span in zip(frames, [4, view["span"]], strict=True):
        pixels = pixels_of(operate("render", **view | dict(span=span)))
        assert words[:3] == ["YUV4MPEG2", f"W{pixels.shape[1]}", f"H{pixels.shape[0]}"]
        assert np.abs(frame - bt709(pixels)).max() < 0.51


@pytest.mark.parametrize("seconds, fps, count, rate", [
    (0.5, 25, 13, "F25:1"), (1, 29.97, 30, "F2997:100"), ("1m", 0.05, 3, "F1:20"),
    (1, 1, 1, "F1:1"), (1.001, "60000/2002", 30, "F30000:1001"),
])
def test_length_and_rate(seconds, fps, count, rate):
    words, frames = split_y4m(operate("movie", width=4, height=2, seconds=seconds, fps=fps))
    assert len(frames) == count
    assert words[3:] == [rate, "Ip", "A1:1", "C420jpeg", "XCOLORRANGE=LIMITED"]


@pytest.mark.parametrize("from_span, span", [("4", "4e-400"), ("1e-400", "1"), ("0.5", "0.5")])
def test_equal_times_zoom_by_equal_factors(tmp_path, from_span, span):
    frames = png_frames(tmp_path, re=0, im=1, from_span=from_span, span=span, width=16, height=16,
                        seconds=1, fps=9)
    queries = [query_of(frame) for frame in frames]
    assert len(queries) == 9
    for i, query in enumerate(queries):
        expected = Decimal(from_span) * (Decimal(span) / Decimal(from_span))**(Decimal(i) / 8)
        assert abs(Decimal(query["span"]) / expected - 1) < 1e-12
    assert all(len(np.unique(pixels_of(frame))) > 10 for frame in frames)


@pytest.mark.parametrize("view", [
    SEAHORSE | dict(offset=0.3), dict(bbox="-0.7454,0.113,-0.7452,0.1131", width=40, height=30),
    dict(re="-0.75", im="0.001", zoom="1e5", width=40, height=30, compression="small"),
])
def test_each_frame_says_how_to_render_it(tmp_path, view):
    frames = png_frames(tmp_path, seconds=1, fps=5, **view)
    assert picture_of(frames[-1]) == picture_of(operate("render", **view))
    for frame in frames:
        assert np.array_equal(pixels_of(operate("render", **query_of(frame))), pixels_of(frame))


@pytest.mark.threads
@pytest.mark.parametrize("goes_out", [False, True])
def test_deep_frames_are_those_of_render(tmp_path, goes_out):
    place = PLACES["kf-5e113"] | dict(width=48, height=28, cycle=30)
    ends = dict(from_span=place["span"], span=4) if goes_out else {}
    for frame in png_frames(tmp_path, seconds=1, fps=7, **place | ends):
        alone = pixels_of(operate("render", **query_of(frame))).astype(int)
        assert np.mean(np.abs(alone - pixels_of(frame)) > 1) < 0.03  # unstable pixels


def test_one_orbit_serves_all_frames(start_daemon):
    daemon = start_daemon()
    place = PLACES["kf-5e113"] | dict(width=32, height=18)
    daemon.get("/v1/movie", seconds=1, fps=12, **place).ok()
    assert "\nmandeld_orbit_cache_misses_total 1\n" in daemon.get("/metrics").body.decode()


def test_a_location_file_names_the_last_frame(tmp_path):
    kfr = tmp_path / "spot.kfr"
    kfr.write_bytes(b"Re: 0\r\nIm: 1\r\nZoom: 1E30\r\nIterations: 2000\r\n")
    params = dict(location=kfr, width=32, height=18)
    frames = png_frames(tmp_path, seconds=1, fps=3, **params)
    assert picture_of(frames[-1]) == picture_of(operate("render", **params))

    (tmp_path / "spot.png").write_bytes(frames[-1])
    again = png_frames(tmp_path, seconds=1, fps=3, location=tmp_path / "spot.png")
    assert picture_of(again[-1]) == picture_of(frames[-1])
    assert query_of((tmp_path / "f00000.png").read_bytes())["precision"] != "perturb"


@pytest.mark.huge
@pytest.mark.parametrize("ends", [dict(span="1e-9"), dict(from_span="1e-9", span=4)])
def test_the_limit_follows_the_depth_without_a_jump(tmp_path, ends):
    """Counts are near 31,400 at the deeper end."""
    frames = png_frames(tmp_path, re="-0.75", im="0.0001", width=2, height=2, seconds=4, **ends)
    frames = frames[::-1] if "from_span" in ends else frames
    limits = np.array([int(query_of(each)["iterations"].removeprefix("auto:")) for each in frames])
    growth = limits[1:] / limits[:-1]
    assert growth.min() >= 1 and growth.max() < 1.051 and limits[-1] > 2 * limits[0]
    for frame in frames[::-7]:
        patient = operate("render", **query_of(frame) | dict(iterations=limits[-1]))
        assert np.array_equal(pixels_of(patient), pixels_of(frame))


def test_a_palette_that_suits_every_depth_stays_put(tmp_path):
    frames = png_frames(tmp_path, re="0.358", im="0.5835", span="0.5", width=9, height=9, seconds=1)
    assert len({(query["cycle"], query["offset"]) for query in map(query_of, frames)}) == 1
    assert len({tuple(pixels_of(frame)[4, 4]) for frame in frames}) == 1


def test_last_cycle_sets_the_last_frame_alone(tmp_path):
    view = dict(re=0, im=1, span="1e-9", width=9, height=9, offset=0.25)
    frames = png_frames(tmp_path, seconds=1, last_cycle=9000, **view)
    assert np.array_equal(pixels_of(frames[-1]), pixels_of(operate("render", cycle=9000, **view)))
    assert float(query_of(frames[0])["cycle"]) < 5000


def test_in_a_slow_zoom_the_pace_changes_by_2_per_cent_a_frame_at_most(tmp_path):
    frames = png_frames(tmp_path, re=0, im=1, span=0.5, width=2, height=2, seconds=4,
                        last_cycle=1e-3)
    changes = np.diff(np.log([float(query_of(frame)["cycle"])**-0.5 for frame in frames]))
    assert 0.019 < np.abs(changes).max() < 0.021


def test_a_palette_that_does_not_glides(tmp_path):
    """Deep on the way to i all counts are close together, and the home view would be noise."""
    view = dict(re=0, im=1, width=16, height=16)
    queries = [query_of(frame) for frame in png_frames(tmp_path, span="1e-300", **view)]
    pace = np.array([float(query["cycle"])**-0.5 for query in queries])
    assert np.abs(np.diff(np.log(pace))).max() < np.log(1.25)

    best = float(query_of(operate("render", span=4, **view))["cycle"])**-0.5
    assert pace[0] / best < pace[-1] / best / 1.2 and pace[-1] / best > 3

    # The offset makes up for most of the change at the count in the middle of a frame.
    offsets = np.array([float(query["offset"]) for query in queries])
    for i in np.flatnonzero(np.diff(pace))[::9]:
        smooth = operate("render", format="npy", field="smooth", **queries[i])
        change = np.nanmedian(array_of(smooth))**0.5 * (pace[i + 1] - pace[i])
        assert abs(change + offsets[i + 1] - offsets[i]) < max(0.1, abs(change) / 10)


# ---- Sharing the work ----

def test_ranges_join_into_the_whole_movie():
    params = dict(re=0, im=1, span="1e-200", width=20, height=12, seconds=1, fps=40)
    parts = [frames_of(frames=each, **params) for each in ("0-0", "1-17", "18", "19-39")]
    assert np.array_equal(np.concatenate(parts), frames_of(**params))


def test_files_of_a_range_keep_their_numbers(tmp_path):
    whole = [picture_of(frame) for frame in png_frames(tmp_path, **SHORT)]
    (tmp_path / "100%").mkdir()
    assert movie_to(tmp_path / "100%/%d %s.png", SHORT | dict(frames="3-4")).returncode == 0
    assert movie_to(tmp_path / "100%/one.png", SHORT | dict(frames="5-5")).returncode == 0
    written = {path.name: picture_of(path.read_bytes()) for path in (tmp_path / "100%").iterdir()}
    assert written == {"3 %s.png": whole[3], "4 %s.png": whole[4], "one.png": whole[5]}


@pytest.mark.threads
def test_devices_share_frames_and_change_nothing(start_daemon):
    params = SEAHORSE | dict(span="0.01", width=641, height=363, iterations=50, seconds=1, fps=9)
    alone = operate("movie", devices=ONE_DEVICE, **params)
    daemon = start_daemon(devices=",".join([ONE_DEVICE] * 3))
    assert daemon.get("/v1/movie", **params).ok().body == alone


@pytest.mark.threads
def test_slow_and_failing_devices_spoil_no_frame(start_daemon):
    params = SHORT | dict(iterations=100, cycle=10, fps=30)
    daemon = start_daemon(program=FAULTY_PROGRAM, devices="slow:5,slow:9,failing:9")
    expected = operate("movie", "cpu", **params)

    def every_device_has_had_its_share():
        """A worker that wakes late can miss most of a movie."""
        assert daemon.get("/v1/movie", **params).ok().body == expected
        *slow, failing = daemon.get("/v1/devices").json()["devices"]
        assert [each["state"] for each in slow] == ["ready", "ready"]
        return failing["state"] == "failed" and all(each["tiles"] > 1 for each in slow)

    wait_until(every_device_has_had_its_share)


@pytest.mark.threads
def test_a_request_and_a_job_give_what_the_command_does(daemon):
    expected = operate("movie", **SHORT)
    reply = daemon.get("/v1/movie", **SHORT).ok()
    assert (reply.headers["Content-Type"], reply.body) == ("video/x-yuv4mpeg", expected)
    job = daemon.post("/v1/jobs/movie", **SHORT).ok().headers["Location"]
    assert daemon.get(job, wait=50).json()["state"] == "done"
    assert daemon.get(f"{job}/result").ok().body == expected


def test_a_movie_can_be_longer_than_memory(start_daemon):
    daemon = start_daemon(max_memory="16M")
    reply = daemon.get("/v1/movie", re=0, from_span=0.1, span=0.01, width=320, height=240)
    assert len(reply.ok().body) > 32 << 20


# ---- Refusals ----

@pytest.mark.parametrize("params, status, words", [
    (dict(frames="4-6"), 400, "within 0-5"), (dict(frames="3-2"), 400, "frames"),
    (dict(frames="-1-2"), 400, "frames"), (dict(frames="1-"), 400, "frames"),
    (dict(frames=f"0-{2**64}"), 400, "frames"), (dict(seconds=0.01), 400, "seconds"),
    (dict(fps=0), 400, "fps"), (dict(from_span=0), 400, "from-span"),
    (dict(from_span="wide"), 400, "from-span"), (dict(from_span="1e200"), 400, "from-span"),
    (dict(from_span="1e-9999999"), 422, "max-digits"), (dict(crf=20), 400, "format=mp4"),
    (dict(format="mp4", crf=52), 400, "crf"), (dict(format="mp4", width=63), 400, "even"),
    (dict(format="png"), 400, "frames="), (dict(seconds=1e9), 422, "max-result"),
    (dict(seconds=1e11, format="mp4"), 422, "max-result"), (dict(seconds=1e300), 422, "frames"),
])
def test_bad_parameters_are_named(daemon, params, status, words):
    assert words in daemon.get("/v1/movie", **SHORT | params).problem(status)
    assert words in daemon.post("/v1/jobs/movie", **SHORT | params).problem(status)


# ---- ffmpeg ----

def path_with_ffmpeg(folder, script):
    (folder / "ffmpeg").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "ffmpeg").chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


def children_of(process):
    lists = Path(f"/proc/{process.pid}/task").glob("*/children")
    return [pid for path in lists for pid in path.read_text().split()]


def assert_is_mp4_of(path, params):
    probed = subprocess.check_output(["ffprobe", "-show_streams", "-of", "json", path])
    stream, = json.loads(probed)["streams"]
    expected = dict(codec_name="h264", pix_fmt="yuv420p", color_space="bt709", color_range="tv",
                    color_primaries="bt709", color_transfer="bt709", chroma_location="center",
                    r_frame_rate="6/1", start_time="0.000000", duration="1.000000")
    assert {key: stream[key] for key in expected} == expected
    raw = subprocess.check_output(["ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-"])
    exact = frames_of(**params)
    assert np.abs(np.frombuffer(raw, np.uint8).reshape(exact.shape) - exact.astype(int)).mean() < 2
    return stream


@needs_ffmpeg
def test_an_mp4_file_has_its_index_in_front(tmp_path):
    path = tmp_path / "-y $(touch x); concat:a|b.mp4"
    assert movie_to(path, SHORT | dict(crf=5), cwd=tmp_path).returncode == 0
    assert list(tmp_path.iterdir()) == [path]
    assert assert_is_mp4_of(path, SHORT)["nb_frames"] == "6"
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


@pytest.mark.threads
@needs_ffmpeg
def test_an_mp4_streams(daemon, tmp_path):
    reply = daemon.get("/v1/movie", format="mp4", crf=5, **SHORT).ok()
    assert reply.headers["Content-Type"] == "video/mp4"
    (tmp_path / "a.mp4").write_bytes(reply.body)
    assert_is_mp4_of(tmp_path / "a.mp4", SHORT)
    assert len(daemon.get("/v1/movie", format="mp4", crf=40, **SHORT).ok().body) < len(reply.body)


def colour_in(path):
    """The middle pixel of the first frame, as a player shows it."""
    png = subprocess.check_output(["ffmpeg", "-v", "error", "-i", path, "-frames:v", "1",
                                   "-codec:v", "png", "-f", "image2pipe", "-"])
    return pixels_of(png)[18, 32].astype(int)


@needs_ffmpeg
@pytest.mark.parametrize("colour", ["ff0000", "20c060"])
def test_encoded_movies_decode_to_true_colours(tmp_path, colour):
    inside = dict(re=0, im=0, span=0.1, from_span=0.2, iterations=20, interior=colour, seconds=0.1)
    for name in "direct.mp4", "part.y4m":
        assert movie_to(tmp_path / name, SEAHORSE | inside).returncode == 0
    assert run("join", "parts=part.y4m", "-o", "joined.mp4", cwd=tmp_path).returncode == 0
    piped, = re.findall(r"\| (ffmpeg .*zoom\.webm)", (ROOT / "docs/movies.md").read_text())
    subprocess.run(piped.split(), input=(tmp_path / "part.y4m").read_bytes(), cwd=tmp_path,
                   capture_output=True, check=True)
    for name in "direct.mp4", "joined.mp4", "zoom.webm":
        assert np.abs(colour_in(tmp_path / name) - list(bytes.fromhex(colour))).max() <= 3, name


@pytest.mark.threads
@needs_ffmpeg
@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_every_process_costs_no_mp4_job(start_daemon, number):
    daemon = start_daemon(wrapper=["setsid"])
    job = submit(daemon, "movie", format="mp4", **ENDLESS)
    partial = daemon.folder / "state/partial" / id_of(job)
    wait_until(lambda: partial.exists() and partial.stat().st_size)
    for ffmpeg in wait_until(lambda: children_of(daemon.process)):
        with contextlib.suppress(ProcessLookupError):  # its segment may have ended
            os.kill(int(ffmpeg), number)
    os.killpg(daemon.process.pid, number)
    if number == signal.SIGHUP:
        progress = daemon.get(job).json()["progress"]
        wait_until(lambda: daemon.get(job).json()["progress"] > progress + 1e-4)
    else:
        assert daemon.process.wait(60) == 0
        daemon = start_daemon(daemon.folder)
    start_of(daemon, job)


@needs_ffmpeg
def test_an_mp4_stops_at_max_result(start_daemon):
    daemon = start_daemon(max_result="500")
    job = daemon.post("/v1/jobs/movie", format="mp4", **SHORT).ok().headers["Location"]
    assert "max-result" in json.dumps(daemon.get(job, wait=50).json()["error"])


def test_the_absence_of_ffmpeg_is_found_before_any_work(start_daemon, tmp_path):
    nowhere = {"PATH": str(tmp_path)}
    done = movie_to(tmp_path / "a.mp4", SHORT, env=os.environ | nowhere)
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert b"needs ffmpeg" in done.stderr

    daemon = start_daemon(env=nowhere)
    before = daemon.get("/v1/devices").json()["devices"][0]["tiles"]
    for path in "/v1/movie", "/v1/jobs/movie":
        assert "needs ffmpeg" in daemon.post(path, format="mp4", **SHORT).problem(500)
    assert daemon.get("/v1/devices").json()["devices"][0]["tiles"] == before


@pytest.mark.parametrize("script, params, words", [
    ("echo Unknown encoder >&2; exit 3", ENDLESS, "exit status 3: Unknown encoder\n"),
    ("cat; echo Disk full >&2; exit 1", SHORT, "exit status 1: Disk full\n"),
    ("kill -KILL $$", ENDLESS, "signal 9"),
    ("exit 0", ENDLESS, "before the movie's end"),
])
def test_a_failure_of_ffmpeg_is_reported(tmp_path, script, params, words):
    done = movie_to(tmp_path / "a.mp4", params, env=os.environ | path_with_ffmpeg(tmp_path, script))
    assert (done.returncode, os.listdir(tmp_path)) == (1, ["ffmpeg"])
    assert words in done.stderr.decode()


STUCK = 'test "$1" = -version || touch "$0.started"; exec sleep 300'


@pytest.mark.threads
def test_cancelling_a_job_ends_a_stuck_ffmpeg(start_daemon, tmp_path):
    daemon = start_daemon(env=path_with_ffmpeg(tmp_path, STUCK))
    job = submit(daemon, "movie", format="mp4", encoder="software", **ENDLESS)
    wait_until((tmp_path / "ffmpeg.started").exists)
    ffmpeg, = children_of(daemon.process)
    wait_until(lambda: sorted(os.listdir(f"/proc/{ffmpeg}/fd")) == ["0", "1", "2"])
    daemon.post(f"{job}/cancel").ok()
    wait_until(lambda: not Path(f"/proc/{ffmpeg}").exists())
    assert daemon.get(job, wait=50).json()["state"] == "cancelled"


@pytest.mark.threads
def test_an_interrupted_command_leaves_nothing(tmp_path):
    command = [PROGRAM, "movie", *words_of(ENDLESS), "--devices", DEVICES, "-o", tmp_path / "a.mp4"]
    with subprocess.Popen(command, env=os.environ | path_with_ffmpeg(tmp_path, STUCK)) as process:
        wait_until((tmp_path / "ffmpeg.started").exists)
        wait_until(lambda: len(children_of(process)) == 2)  # the trials of NVENC and x264
        trials = children_of(process)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) != 0
    assert not any(Path(f"/proc/{ffmpeg}").exists() for ffmpeg in trials)
    assert sorted(os.listdir(tmp_path)) == ["ffmpeg", "ffmpeg.started"]
