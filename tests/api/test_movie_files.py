"""A movie as a file: codecs, depths, segments, and carrying on after an interruption."""

import json
import os
import shutil
import signal
import subprocess
import urllib.parse
import urllib.request

import numpy as np
import pytest

from harness import DEVICES, PROGRAM, operate, picture_of, pixels_of, run, wait_until
from jobs import id_of, result_of, start_of, stored_files, submit
from test_movie import (ENDLESS, SEAHORSE, SHORT, bt709, colour_in, movie_to, needs_ffmpeg,
                        path_with_ffmpeg, words_of)

FFMPEG = shutil.which("ffmpeg")
SEGMENT = 250  # frames, where they are small
SIDE = 64  # the least that every encoder takes
CALM = dict(re=0.6, im=0.8, from_span=0.5, span=0.05, iterations=20, cycle=1, width=SIDE,
            height=SIDE, fps="30000/1001")
CODECS = [("mp4", "h264"), ("mp4", "hevc"), ("mp4", "av1"), ("mov", "prores")]


def of_frames(count, **more):
    return CALM | dict(seconds=count * 1001 / 30000) | more


def software(format, codec="h264"):
    return dict(format=format, codec=codec, encoder="software")


def probe(path):
    return json.loads(subprocess.check_output([
        "ffprobe", "-v", "error", "-show_streams", "-show_format", "-show_packets", "-of", "json",
        path]))


def decoded_luma(path):
    done = subprocess.run([FFMPEG, "-v", "error", "-i", path, "-vsync", "passthrough", "-pix_fmt",
                           "yuv420p", "-f", "rawvideo", "-"], capture_output=True, check=True)
    assert not done.stderr
    return np.frombuffer(done.stdout, np.uint8).reshape(-1, SIDE * 3 // 2, SIDE)[:, :SIDE]


def assert_is_movie(path, params):
    """Every frame is there, at its time, and as near its y4m as the others are."""
    y4m = operate("movie", **params).split(b"\n", 1)[1]
    exact = np.frombuffer(y4m, np.uint8).reshape(-1, 6 + SIDE * SIDE * 3 // 2)[:, 6:6 + SIDE * SIDE]
    found = probe(path)
    assert found["streams"][0]["time_base"] == "1/30000"
    times = sorted(each["pts"] for each in found["packets"])
    assert list(np.diff(times)) == [1001] * (len(exact) - 1)
    assert times[0] == 0 or b"moof" in path.read_bytes()  # ffmpeg reads fragments with a delay
    errors = np.abs(decoded_luma(path).reshape(exact.shape) - exact.astype(int)).mean(axis=1)
    assert errors.max() < 2.5
    return found


# ---- Depth and rate ----

@pytest.mark.parametrize("shape", [dict(), dict(width=65, height=37), dict(width=3, height=700)])
def test_ten_bits_come_from_sixteen(shape):
    view = SEAHORSE | dict(span="0.01", iterations=200, cycle=20) | shape
    head, body = operate("movie", seconds=1, fps=1, bits=10, **view).split(b"\nFRAME\n", 1)
    raw = subprocess.run([FFMPEG or pytest.skip("ffmpeg is not installed"), "-i", "-", "-pix_fmt",
                          "rgb48be", "-f", "rawvideo", "-"], capture_output=True,
                         input=operate("render", bits=16, **view)).stdout
    pixels = np.frombuffer(raw, ">u2").reshape(view["height"], view["width"], 3) / 257
    assert b" C420p10 " in head
    assert np.abs(np.frombuffer(body, "<u2") - 4 * bt709(pixels)).max() < 0.52


@pytest.mark.parametrize("params, words", [
    (dict(fps="30/0"), "fps"), (dict(fps="-30/-1"), "fps"), (dict(fps="29.97/1"), "fps"),
    (dict(fps="1/2/3"), "fps"), (dict(fps=f"{2**70}/1"), "fps"), (dict(fps="fast"), "fps"),
    (dict(codec="hevc"), "format=mp4"), (dict(encoder="nvenc"), "format=mp4"),
    (dict(format="mp4", codec="prores"), "format=mov"), (dict(format="mov", codec="av1"), "mp4"),
    (dict(format="mov", crf=9), "crf"), (dict(format="mov", bits=8), "bits=10"),
    (dict(format="mov", encoder="nvenc"), "nvenc"), (dict(bits=16), "format=png"),
    (dict(format="png", frames=0, bits=10), "format=y4m"),
])
def test_what_a_format_cannot_do_is_named(daemon, params, words):
    assert words in daemon.post("/v1/jobs/movie", **SHORT | params).problem(400)


# ---- Codecs and segments ----

@needs_ffmpeg
@pytest.mark.parametrize("format, codec", CODECS)
def test_segments_leave_no_seam(daemon, tmp_path, format, codec):
    params = of_frames(SEGMENT + 2)
    path = tmp_path / f"a.{format}"
    path.write_bytes(daemon.get("/v1/movie", **params | software(format, codec)).ok().body)
    assert assert_is_movie(path, params)["streams"][0]["codec_name"] == codec


@needs_ffmpeg
@pytest.mark.parametrize("format, codec", CODECS)
def test_each_codec_has_ten_bits_true_colours_and_its_query(daemon, tmp_path, format, codec):
    inside = CALM | dict(re=0, im=0, from_span=0.2, interior="20c060", seconds=0.1)
    path = tmp_path / f"a.{format}"
    assert movie_to(path, inside | software(format, codec) | dict(bits=10)).returncode == 0
    stream, = probe(path)["streams"]
    expected = dict(pix_fmt="yuv422p10le" if codec == "prores" else "yuv420p10le", nb_frames="3",
                    color_space="bt709", color_primaries="bt709", r_frame_rate="30000/1001")
    expected |= dict(chroma_location="center") if codec in ("h264", "hevc") else {}
    assert {name: stream[name] for name in expected} == expected
    assert np.abs(colour_in(path) - [0x20, 0xc0, 0x60]).max() <= 3
    assert daemon.post("/v1/location", path.read_bytes()).ok().json()["interior"] == "20c060"


@needs_ffmpeg
def test_prores_has_colour_for_every_row(tmp_path):
    view = SEAHORSE | dict(span="0.01", iterations=200, cycle=1, palette="hue")
    script = f'tee "$0.y4m" | {FFMPEG} "$@"'
    done = movie_to("-", view | dict(format="mov", seconds=1, fps=1),
                    env=os.environ | path_with_ffmpeg(tmp_path, script))
    assert done.returncode == 0
    planes = np.frombuffer((tmp_path / "ffmpeg.y4m").read_bytes().split(b"FRAME\n", 1)[1], "<u2")
    rgb = np.pad(pixels_of(operate("render", **view)) / 255, [(0, 0), (1, 0), (0, 0)], "edge")
    blue = 512 + 896 * (rgb[..., 2] - rgb @ [0.2126, 0.7152, 0.0722]) / 1.8556
    cosited = (blue[:, :-1:2] + 2 * blue[:, 1::2] + blue[:, 2::2]) / 4
    assert np.abs(planes[64 * 36:96 * 36].reshape(36, 32) - cosited).max() < 2.5


@needs_ffmpeg
def test_an_mp4_opens_as_its_last_frame(daemon, tmp_path):
    view = SEAHORSE | dict(im="0.13182590420533" + "0" * 70000 + "1", palette="moss", rotate=5)
    mp4 = daemon.post_json("/v1/movie", view | software("mp4") | dict(seconds=1, fps=2)).ok().body
    assert (picture_of(daemon.post("/v1/render", mp4).ok().body) ==
            picture_of(daemon.post_json("/v1/render", view).ok().body))
    (tmp_path / "a.mp4").write_bytes(mp4)
    own = probe(tmp_path / "a.mp4")["format"]["tags"]["comment"].split("\n")[1]
    assert dict(urllib.parse.parse_qsl(own)) == software("mp4") | dict(seconds="1", fps="2")
    for damaged in mp4[:100], mp4.replace(b"mandeld:", b"another:"):
        assert "no comment from mandeld" in daemon.post("/v1/location", damaged).problem(400)


@needs_ffmpeg
def test_a_request_streams_segment_by_segment(daemon):
    query = urllib.parse.urlencode(ENDLESS | software("mp4"))
    with urllib.request.urlopen(f"http://127.0.0.1:{daemon.port}/v1/movie?{query}") as reply:
        received = b""
        while received.count(b"moof") < 3:
            received += reply.read1() or pytest.fail("the movie ended")
    assert received.count(b"moov") == 1


def by_length(long, short):
    """A stand-in that runs a command before a segment of over 9 frames, and another before one of
    9. A trial has 1."""
    return f'''case "$*" in *libx264*) ;; *) exec {FFMPEG} "$@";; esac
        cat >"$0.$$"; frames=$(($(wc -c <"$0.$$") / {SIDE * SIDE * 3 // 2}))
        if test $frames -gt 9; then {long}; elif test $frames = 9; then {short}; fi
        exec {FFMPEG} "$@" <"$0.$$"'''


@pytest.mark.threads
@needs_ffmpeg
def test_segments_are_encoded_side_by_side(tmp_path):
    """The long first segment is encoded only once the short second one has come."""
    script = by_length(long='''for i in $(seq 600); do test -e "$0.second" || sleep 0.05; done
                               test -e "$0.second" || exit 1''', short='touch "$0.second"')
    params = of_frames(SEGMENT + 9)
    done = movie_to(tmp_path / "a.mp4", params | software("mp4"),
                    env=os.environ | path_with_ffmpeg(tmp_path, script))
    assert done.returncode == 0, done.stderr
    assert_is_movie(tmp_path / "a.mp4", params)


@needs_ffmpeg
@pytest.mark.parametrize("format, codec", CODECS)
def test_encoded_parts_are_copied_into_one(daemon, tmp_path, format, codec):
    params, names = of_frames(24), [f"it's a\\.{format}", f"b.{format}", f"c.{format}"]
    file = params | software(format, codec)
    assert movie_to(tmp_path / names[0], file | dict(frames="0-10")).returncode == 0
    (tmp_path / names[1]).write_bytes(daemon.get("/v1/movie", frames="11-22", **file).ok().body)
    assert movie_to(tmp_path / names[2], file | dict(frames="23")).returncode == 0
    done = run("join", "parts=" + ",".join(names), "-o", f"all.{format}", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    joined = assert_is_movie(tmp_path / f"all.{format}", params)
    assert [each["size"] for each in joined["packets"]] == [
        each["size"] for name in names for each in probe(tmp_path / name)["packets"]]
    assert joined["format"]["tags"]["comment"].startswith("mandeld:re=0.6&")


@needs_ffmpeg
def test_unlike_or_damaged_parts_are_refused(daemon, tmp_path):
    part = daemon.get("/v1/movie", **of_frames(2) | software("mp4")).ok().body
    other = daemon.get("/v1/movie", **of_frames(2, width=66) | software("mp4")).ok().body
    (tmp_path / "a").write_bytes(part)
    for content, words in (other, b"b: its size"), (part[:-9], b"b: it is cut short"):
        (tmp_path / "b").write_bytes(content)
        assert words in run("join", "parts=a,b", "-o", "all.mp4", cwd=tmp_path).stderr
    assert run("join", "parts=a,a", "-o", "-", cwd=tmp_path).stdout[4:8] == b"ftyp"
    assert sorted(os.listdir(tmp_path)) == ["a", "b"]


# ---- NVENC ----

def with_nvenc(folder, works):
    """A stand-in that notes its arguments, and has x264 do the work or fails as without a card."""
    does = (f"exec {FFMPEG} -i pipe:0 -movflags frag_keyframe+empty_moov+default_base_moof -f mp4 -"
            if works else "echo Cannot load libcuda >&2; exit 1")
    script = f'echo "$*" >>"$0.log"; case "$*" in *_nvenc*) {does};; esac; exec {FFMPEG} "$@"'
    return os.environ | path_with_ffmpeg(folder, script)


@needs_ffmpeg
@pytest.mark.parametrize("params, words", [
    (dict(), "-pix_fmt yuv420p -codec:v h264_nvenc -preset p5 -tune hq -rc vbr -b:v 0 -cq 18 "),
    (dict(codec="hevc", bits=10, encoder="nvenc"), "-pix_fmt p010le -codec:v hevc_nvenc "),
    (dict(codec="av1", crf=30), "av1_nvenc -preset p5 -tune hq -rc vbr -b:v 0 -cq 30 "),
    (dict(encoder="software"), "libx264"), (dict(crf=0), "libx264"),
])
def test_the_choice_of_an_encoder_where_nvenc_works(tmp_path, params, words):
    done = movie_to("-", of_frames(2, format="mp4", **params), env=with_nvenc(tmp_path, True))
    assert done.returncode == 0, done.stderr
    *trials, segment = (line for line in (tmp_path / "ffmpeg.log").open() if "-codec:v" in line)
    assert words in segment and segment in trials


@needs_ffmpeg
def test_without_nvenc_auto_falls_back_and_says_so(start_daemon, tmp_path):
    env = with_nvenc(tmp_path, False)
    done = movie_to("-", of_frames(2, format="mp4"), env=env)
    assert b"x264" in done.stdout and b"libx264, since h264_nvenc does not work" in done.stderr
    refused = start_daemon(env=env).get("/v1/movie", encoder="nvenc", **of_frames(2, format="mp4"))
    assert "h264_nvenc: ffmpeg failed with exit status 1: Cannot load" in refused.problem(500)


# ---- Carrying on ----

def stalling(folder):
    """A last segment of 9 frames is not encoded, unless `go` exists."""
    folder.mkdir()
    return path_with_ffmpeg(folder, by_length(long=":", short='test -e "$0.go" || exec sleep 300'))


def interrupt(output, params, has_got_far, number=signal.SIGINT, env={}):
    command = [PROGRAM, "movie", *words_of(params), "--devices", DEVICES, "-o", output]
    with subprocess.Popen(command, env=os.environ | env, stderr=subprocess.PIPE) as process:
        try:
            wait_until(has_got_far)
        finally:
            process.send_signal(number)
        return process.communicate(timeout=60)[1].decode()


def size_of(path):
    return path.stat().st_size if path.exists() else 0


@needs_ffmpeg
@pytest.mark.parametrize("change", [{}, dict(offset=0.5)], ids=["same", "changed"])
def test_only_the_same_command_carries_on_with_an_mp4(tmp_path, change):
    params, path = of_frames(SEGMENT + 9), tmp_path / "a.mp4"
    said = interrupt(path, params | software("mp4"), lambda: size_of(tmp_path / "a.mp4.unfinished"),
                     env=stalling(tmp_path / "bin"))
    assert f"will carry on from frame {SEGMENT}" in said and not path.exists()
    done = movie_to(path, software("mp4") | params | change)
    assert (f"carrying on from frame {SEGMENT}" in done.stderr.decode()) == (not change)
    assert sorted(os.listdir(tmp_path)) == ["a.mp4", "bin"]
    assert_is_movie(path, params | change)


def frames_in(path):
    return path.read_bytes().count(b"FRAME\n") if path.exists() else 0


@pytest.mark.threads
def test_a_killed_command_carries_on_and_drops_what_was_not_saved(tmp_path):
    path, draft = tmp_path / "a.y4m", tmp_path / "a.y4m.unfinished"
    params = ENDLESS | dict(width=2, height=2)
    interrupt(path, params, lambda: size_of(tmp_path / "a.y4m.checkpoint"), signal.SIGKILL)
    with draft.open("ab") as file:
        file.write(b"half a frame")
    before = frames_in(draft)
    said = interrupt(path, params, lambda: frames_in(draft) > before + 20)
    seam = int(said.split("carrying on from frame ")[1].split()[0])
    head, body = draft.read_bytes().split(b"\n", 1)
    expected = operate("movie", frames=f"{seam - 3}-{seam + 3}", **params)
    assert head + b"\n" + body[12 * (seam - 3):12 * (seam + 4)] == expected


def test_a_series_carries_on_from_its_first_missing_file(tmp_path):
    def made(number):
        path = tmp_path / f"{number}.png"
        return path.exists() and path.stat().st_ino

    params = ENDLESS | dict(width=2, height=2)
    interrupt(tmp_path / "%d.png", params, lambda: made(9))
    first = made(0)
    (tmp_path / "5.png").unlink()
    assert "carrying on from frame 5\n" in interrupt(tmp_path / "%d.png", params, lambda: made(5))
    assert made(0) == first


@pytest.mark.threads
@needs_ffmpeg
def test_a_job_carries_on_after_a_stop(start_daemon, tmp_path):
    params, env = of_frames(SEGMENT + 9), stalling(tmp_path / "bin")
    daemon = start_daemon(env=env)
    job = submit(daemon, "movie", **params | software("mp4"))
    wait_until(lambda: size_of(daemon.folder / "state/partial" / id_of(job)))
    daemon.stop()
    (tmp_path / "bin/ffmpeg.go").touch()
    daemon = start_daemon(daemon.folder, env=env)
    (tmp_path / "a.mp4").write_bytes(result_of(daemon, job).body)
    assert f"carries on from frame {SEGMENT}" in daemon.log()
    assert_is_movie(tmp_path / "a.mp4", params)
    assert stored_files(daemon) == {f"results/{id_of(job)}"}


@pytest.mark.threads
def test_a_job_carries_on_after_a_kill_and_leaves_nothing_when_cancelled(start_daemon):
    daemon = start_daemon()
    job = submit(daemon, "movie", **ENDLESS | dict(width=2, height=2))
    wait_until(lambda: size_of(daemon.folder / "state/checkpoints" / id_of(job)))
    daemon.process.kill()
    daemon.process.wait(60)
    daemon = start_daemon(daemon.folder)
    start_of(daemon, job)
    wait_until(lambda: "carries on from frame" in daemon.log())
    daemon.post(f"{job}/cancel").ok()
    wait_until(lambda: not stored_files(daemon))
