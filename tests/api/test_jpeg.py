"""The JPEG files that `render` writes, beside what Pillow makes of the same pixels."""

import io

import numpy as np
import pytest
from PIL import Image

from harness import DEVICES, ONE_DEVICE, operate, pixels_of, run

VIEW = dict(bbox="-2,-0.3,0.6,1.2", iterations=100, cycle=20)


def by_pillow(pixels, quality):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality,
                                 subsampling="4:4:4" if quality >= 90 else "4:2:0")
    return file.getvalue()


@pytest.mark.parametrize("quality", [1, 75, 90, 100])
@pytest.mark.parametrize("width, height", [(1, 1), (17, 16), (333, 217), (3, 4200), (65500, 3)])
def test_bands_decode_as_one_piece_would(daemon, width, height, quality):
    params = VIEW | dict(width=width, height=height)
    reply = daemon.get("/v1/render", format="jpeg", quality=quality, **params)
    assert reply.headers["Content-Type"] == "image/jpeg"
    pixels = daemon.get("/v1/render", **params).pixels()
    assert np.array_equal(reply.pixels(), pixels_of(by_pillow(pixels, quality)))


@pytest.mark.threads
def test_the_bytes_do_not_depend_on_the_devices():
    params = VIEW | dict(width=1201, height=803, format="jpeg")
    assert operate("render", devices=",".join([ONE_DEVICE] * 3), **params) == \
        operate("render", devices="cpu", **params)


def test_it_says_srgb_and_its_dpi(daemon):
    reply = daemon.get("/v1/render", format="jpeg", width=8, height=8, dpi=300).ok()
    image = Image.open(io.BytesIO(reply.body))
    exif_list, colour_space, srgb = 0x8769, 0xa001, 1
    assert image.getexif().get_ifd(exif_list) == {colour_space: srgb}
    assert image.info["dpi"] == (300, 300)


@pytest.mark.parametrize("digits", [1, 70000])
def test_it_serves_as_a_location(daemon, digits):
    params = dict(re="-0.7" + "0" * digits, width=40, height=30, palette="moss", format="jpeg")
    jpeg = daemon.post_json("/v1/render", params).ok().body
    assert daemon.post("/v1/render", jpeg, format="jpeg").ok().body == jpeg
    assert "cut short" in daemon.post("/v1/render", jpeg[:150]).problem(400)


def test_a_foreign_jpeg_is_no_location(daemon):
    foreign = by_pillow(np.zeros((8, 8, 3), np.uint8), 90)
    assert "`mandeld` comment" in daemon.post("/v1/render", foreign).problem(400)


@pytest.mark.parametrize("path", ["/v1/render", "/v1/jobs/render"])
def test_what_a_jpeg_cannot_be(daemon, path):
    assert "65500" in daemon.post(path, format="jpeg", width=65501, height=1).problem(422)
    assert "quality" in daemon.post(path, format="jpeg", quality=101).problem(400)
    assert "format=jpeg" in daemon.post(path, quality=50).problem(400)


def test_the_extension_chooses_it_for_pictures_and_frames(tmp_path):
    size = ["width=32", "height=18", "--devices", DEVICES]
    assert run("render", *size, "-o", tmp_path / "one.JPG").returncode == 0
    assert run("movie", *size, "seconds=1", "fps=2", "-o", tmp_path / "f%d.jpeg").returncode == 0
    assert [Image.open(path).format for path in tmp_path.iterdir()] == ["JPEG"] * 3
    assert (tmp_path / "f1.jpeg").read_bytes() == (tmp_path / "one.JPG").read_bytes()
