"""The PNG files that `render` writes, judged by pngcheck, zlib, Pillow and libpng."""

import ctypes.util
import io
import shutil
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image

from colours import encoded, levels_of, read_exr
from harness import ONE_DEVICE, operate, pixels_of

SCENES = {
    "home": dict(iterations=1000),
    "filaments": dict(re="0.358", im="0.5835", span="0.027", iterations=1000),
    "seahorse": dict(re="-0.743643887037151", im="0.13182590420533", span="1e-9",
                     iterations=20000),
    "interior": dict(re=0, im=0, span="0.01", iterations=10000),
}
SIZES = [(1, 1), (2, 1), (1, 2), (65, 37), (256, 256), (1, 70000), (70000, 2), (2**20, 1)]


def chunks_of(png):
    """Each chunk's type and data, after checking its CRC."""
    assert png[:8] == b"\x89PNG\r\n\x1a\n"
    at = 8
    while at < len(png):
        size, = struct.unpack_from(">I", png, at)
        body = png[at + 4:at + 8 + size]
        assert struct.unpack_from(">I", png, at + 8 + size) == (zlib.crc32(body),)
        yield body[:4], body[4:]
        at += 12 + size


def assert_is_whole(png, width, height, bits=8):
    """Pillow forgives a wrong checksum or a stream that never ends; zlib does not."""
    chunks = list(chunks_of(png))
    assert chunks[0] == (b"IHDR", struct.pack(">IIBBBBB", width, height, bits, 2, 0, 0, 0))
    assert chunks[-1] == (b"IEND", b"")
    stream = zlib.decompressobj()
    size = sum(len(stream.decompress(data)) for kind, data in chunks if kind == b"IDAT")
    assert (stream.eof, stream.unused_data) == (True, b"")
    assert size == height * (1 + 3 * width * bits // 8) and (b"sRGB", b"\0") in chunks


def raw_pixels(width, height, **params):
    """The same picture, from a format that is not compressed."""
    dat = operate("render", format="dat", width=width, height=height, **params)
    columns = np.frombuffer(dat[-3 * width * height:], np.uint8).reshape(width, height, 3)
    return columns.transpose(1, 0, 2)[::-1]


def size_by_libpng(pixels):
    """With its default settings."""
    if not (library := ctypes.util.find_library("png16")):
        pytest.skip("libpng is not installed")
    version, rgb, (height, width, _) = 1, 2, pixels.shape
    image = ctypes.create_string_buffer(struct.pack("PIIII", 0, version, width, height, rgb), 128)
    size = ctypes.c_size_t()
    assert ctypes.CDLL(library).png_image_write_to_memory(image, None, ctypes.byref(size), 0,
                                                          pixels.tobytes(), 0, None)
    return size.value


@pytest.mark.parametrize("compression", ["fast", "small"])
@pytest.mark.parametrize("width, height", SIZES)
def test_a_file_holds_the_pixels(width, height, compression):
    view = dict(bbox="-2,-0.3,0.6,1.2", iterations=100)
    png = operate("render", width=width, height=height, compression=compression, **view)
    assert_is_whole(png, width, height)
    assert np.array_equal(pixels_of(png), raw_pixels(width, height, **view))


@pytest.mark.parametrize("compression", ["fast", "small"])
@pytest.mark.parametrize("width, height", SIZES[:-1])
def test_a_file_holds_16_bits(daemon, width, height, compression):
    view = dict(bbox="-2,-0.3,0.6,1.2", iterations=100, width=width, height=height)
    png = daemon.get("/v1/render", bits=16, compression=compression, **view).ok().body
    assert_is_whole(png, width, height, 16)
    channels = read_exr(daemon.get("/v1/render", format="exr", **view).ok().body)[1]
    light = np.stack([channels[name] for name in "RGB"], -1).astype(float)
    assert abs(levels_of(png) - encoded(light)).max() < 0.53 / 65535


def test_only_a_png_has_16_bits(daemon):
    png = daemon.get("/v1/render", bits=16, width=8, height=8).ok().body
    assert "format=png" in daemon.get("/v1/render", bits=16, format="jpeg").problem(400)
    assert "format=png" in daemon.get("/v1/movie", bits=16).problem(400)
    assert daemon.post("/v1/render", png, format="jpeg").pixels().shape == (8, 8, 3)
    assert_is_whole(daemon.post("/v1/render", png, bits=8).ok().body, 8, 8)


@pytest.mark.skipif(not shutil.which("pngcheck"), reason="pngcheck is not installed")
@pytest.mark.parametrize("compression", ["fast", "small"])
def test_pngcheck_finds_no_fault(daemon, tmp_path, compression):
    for width, height in SIZES:
        reply = daemon.get("/v1/render", width=width, height=height, iterations=50, dpi=300,
                           compression=compression)
        (tmp_path / f"{width}x{height}.png").write_bytes(reply.ok().body)
    done = subprocess.run(["pngcheck", "-q", *tmp_path.iterdir()], capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")


@pytest.mark.threads
def test_strips_from_several_devices_join():
    params = dict(width=4097, height=1025, iterations=30)
    shared = operate("render", devices=",".join([ONE_DEVICE] * 3), **params)
    assert_is_whole(shared, 4097, 1025)
    assert shared == operate("render", devices=ONE_DEVICE, **params)


@pytest.mark.parametrize("scene", SCENES)
def test_sizes_are_near_those_of_libpng(daemon, scene):
    params = SCENES[scene] | dict(width=1920, height=1080, crop="0,400,1920,272")
    fast = daemon.get("/v1/render", **params)
    small = daemon.get("/v1/render", compression="small", **params)
    assert np.array_equal(small.pixels(), fast.pixels())

    def size(png):
        return len(png) - sum(12 + len(data) for kind, data in chunks_of(png) if kind == b"tEXt")

    usual = size_by_libpng(fast.pixels())
    assert size(fast.body) <= 1.25 * usual
    assert size(small.body) <= usual


def test_dpi_is_written_only_when_given(daemon):
    def info(**params):
        reply = daemon.get("/v1/render", width=8, height=8, **params)
        return Image.open(io.BytesIO(reply.ok().body)).info

    assert info(dpi=300)["dpi"] == pytest.approx((300, 300), abs=0.02)
    assert "dpi" not in info()
