"""`split` and `join`: parts made apart give the file that one command would."""

import shutil
import subprocess

import pytest

from harness import ONE_DEVICE, operate, pixels_of, run

POSTER = dict(width=1500, height=200, iterations=60, dpi=300)
MOVIE = dict(width=34, height=18, span=0.01, im=0.1, seconds=1.1, fps=10, format="y4m")


def split(parts, request):
    done = run("split", f"parts={parts}", *(f"{name}={value}" for name, value in request.items()))
    assert done.returncode == 0, done.stderr
    return [dict([line.split("=")]) for line in done.stdout.decode().split()]


def strip(crop, **changes):
    return operate("render", ONE_DEVICE, **POSTER | changes, crop=crop)


def clip(frames, **changes):
    return operate("movie", ONE_DEVICE, **MOVIE | changes, frames=frames)


def join(folder, parts, output, *words):
    for number, content in enumerate(parts):
        (folder / f"part{number}").write_bytes(content)
    names = ",".join(f"part{number}" for number in range(len(parts)))
    return run("join", f"parts={names}", "-o", output, *words, cwd=folder)


@pytest.mark.parametrize("parts, made", [(1, 1), (3, 3), (100, 13)])
def test_strips_join_into_the_same_bytes(tmp_path, parts, made):
    strips = [strip(**share) for share in split(parts, POSTER)]
    assert len(strips) == made
    assert join(tmp_path, strips, "-").stdout == operate("render", ONE_DEVICE, **POSTER)


def test_16_bit_strips_join_with_one_histogram(tmp_path):
    look = dict(bits=16, coloring="histogram", dither="on")
    strips = [strip(**share | look) for share in split(2, POSTER | look)]
    assert join(tmp_path, strips, "-").stdout == operate("render", ONE_DEVICE, **POSTER | look)


@pytest.mark.parametrize("stretch", ["1.7,35", "auto"])
def test_the_parts_of_a_stretched_hybrid_join(tmp_path, stretch):
    place = dict(formula="burning-ship,absy sqr add", re=-1.762, im=-0.028, span=0.1,
                 stretch=stretch)
    strips = [strip(**share | place) for share in split(3, POSTER | place)]
    poster = join(tmp_path, strips, "-").stdout
    assert poster == operate("render", ONE_DEVICE, **POSTER | place)
    clips = [clip(**share | place) for share in split(3, MOVIE | place)]
    assert join(tmp_path, clips, "-").stdout == operate("movie", ONE_DEVICE, **MOVIE | place)
    for plain in dict(stretch="1,0"), dict(formula="mandelbrot"):
        assert (pixels_of(strips[1]) != pixels_of(strip("0,64,1500,64", **place | plain))).any()


@pytest.mark.parametrize("file", [
    dict(format="jpeg"), dict(format="jpeg", quality=60, im="0." + "3" * 70000), dict(format="exr"),
    dict(format="exr", iterations=2**33, re=3, shading="relief")], ids=range(4))
def test_strips_of_jpeg_and_exr_join_into_the_same_bytes(tmp_path, file):
    file = file | dict(width=90, height=333)
    strips = [strip(**share | file) for share in split(4, POSTER | file)]
    output = f"whole.{file['format']}".replace("jpeg", "JPG")
    assert len(strips) == 4 and join(tmp_path, strips, output).returncode == 0
    assert (tmp_path / output).read_bytes() == operate("render", ONE_DEVICE, **POSTER | file)


def test_strips_cut_anywhere_join_into_the_same_pixels(tmp_path):
    joined = join(tmp_path, [strip("0,0,1500,1"), strip("0,1,1500,199")], "-").stdout
    assert (pixels_of(joined) == pixels_of(operate("render", ONE_DEVICE, **POSTER))).all()


@pytest.mark.parametrize("parts, made", [(3, 3), (100, 11)])
def test_clips_join_into_the_same_bytes(tmp_path, parts, made):
    clips = [clip(**share) for share in split(parts, MOVIE)]
    assert len(clips) == made
    assert join(tmp_path, clips, "-").stdout == operate("movie", ONE_DEVICE, **MOVIE)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_clips_join_into_the_same_mp4(tmp_path):
    def decoded(name):
        return subprocess.run(["ffmpeg", "-i", tmp_path / name, "-f", "rawvideo", "-"],
                              capture_output=True, check=True).stdout

    assert join(tmp_path, [clip("0-4"), clip("5-10")], "joined.mp4", "crf=30").returncode == 0
    whole = operate("movie", ONE_DEVICE, **MOVIE | {"format": "mp4", "crf": 30})
    (tmp_path / "whole.mp4").write_bytes(whole)
    assert decoded("joined.mp4") == decoded("whole.mp4")


TOP, BOTTOM = "0,0,1500,86", "0,86,1500,114"


def jpeg(top, rows, **changes):
    return strip(f"0,{top},9,{rows}", **dict(format="jpeg", width=9, height=40) | changes)


def exr(top, rows, **changes):
    return jpeg(top, rows, format="exr", **changes)


def damaged(png):
    return png[:-100] + bytes([png[-100] ^ 1]) + png[-99:]


@pytest.mark.parametrize("make_parts, output, message", [
    (lambda: [strip(BOTTOM), strip(TOP)], "o.png", "part0: it starts at row 86"),
    (lambda: [strip(TOP), strip(TOP)], "o.png", "part1: it starts at row 0"),
    (lambda: [strip(TOP)], "o.png", "row 86 is missing"),
    (lambda: [strip("0,0,1499,200")], "o.png", "as wide as the picture"),
    (lambda: [strip(TOP), strip(BOTTOM, palette="hue")], "o.png", "part1: its parameters"),
    (lambda: [strip(TOP), strip(BOTTOM, compression="small")], "o.png", "compression=fast"),
    (lambda: [strip(TOP), strip(BOTTOM)[:-20]], "o.png", "part1: the PNG is cut short"),
    (lambda: [strip(TOP), damaged(strip(BOTTOM))], "o.png", "checksum"),
    (lambda: [strip(TOP), clip("0-1")], "o.png", "part1: it is not a PNG"),
    (lambda: [strip(TOP)], "o.mp4", "join into a .png"),
    (lambda: [strip(TOP)], "o.exr", "join into a .png"),
    (lambda: [jpeg(0, 40)], "o.png", "join into a .jpeg"),
    (lambda: [jpeg(0, 20), jpeg(20, 20)], "o.jpg", "multiple of 16 rows"),
    (lambda: [jpeg(0, 16), jpeg(16, 24, quality=91)], "o.jpg", "part1: its header"),
    (lambda: [jpeg(0, 16), jpeg(16, 24)[:-1]], "o.jpg", "part1: the JPEG is cut short"),
    (lambda: [jpeg(0, 16, height=65501), b""], "o.jpg", "at most 65500"),
    (lambda: [jpeg(0, 16), exr(16, 24)], "o.jpg", "part1: it is not a JPEG"),
    (lambda: [exr(0, 7), exr(8, 32)], "o.exr", "part1: it starts at row 8"),
    (lambda: [exr(0, 7), exr(7, 33, dpi=72)], "o.exr", "part1: its header"),
    (lambda: [exr(0, 7), exr(7, 33)[:-1]], "o.exr", "part1: the EXR is cut short"),
    (lambda: [exr(0, 40)[:-40]], "o.exr", "part0: the EXR is cut short"),
    (lambda: [clip("0-1")], "o.exr", "not a PNG, a JPEG or an EXR"),
    (lambda: [clip("0-1"), clip("2-3")[:-1]], "o.y4m", "part1: it is cut short"),
    (lambda: [clip("0-1"), clip("2-3", fps=20)], "o.y4m", "frame rate"),
    (lambda: [b""], "o.y4m", "not a y4m"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_parts_that_do_not_fit_leave_no_file(tmp_path, make_parts, output, message):
    done = join(tmp_path, make_parts(), output)
    assert done.returncode == 2 and message in done.stderr.decode(), done.stderr
    assert not list(tmp_path.glob("o.*"))


@pytest.mark.parametrize("words, message", [
    (["widht=5"], "width"), (["span=-1"], "span"), (["seconds=3"], "seconds"),
    (["compression=small"], "compression"), (["crop=0,0,1,1"], "crop"),
    (["format=y4m", "seconds=0"], "seconds"), (["format=jpeg", "height=65501"], "65500"),
])
def test_split_refuses_what_the_parts_would(words, message):
    done = run("split", "parts=2", *words)
    assert done.returncode == 2 and message in done.stderr.decode() and not done.stdout


def test_split_takes_the_parameters_of_render_and_movie():
    def names(command):
        lines = run(command, "--help").stdout.decode().splitlines()
        return {line.split()[0] for line in lines if line.startswith("  ")}

    assert (names("render") | names("movie")) - names("split") == {
        "field", "output", "orbit-engine", "orbit-threads", "cache-dir", "max-cache"}
