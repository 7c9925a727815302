"""interior=transparent, beside NumPy and Pillow's decoder."""

import io

import numpy as np
import pytest
from PIL import Image

from colours import VIEW, Orbits, decoded, encoded, gray, levels_of, read_exr
from harness import ONE_DEVICE, operate, run

CLEAR = VIEW | dict(interior="transparent", palette="gray", cycle=20)


def rgba(png):
    image = Image.open(io.BytesIO(png))
    assert image.mode == "RGBA"
    return np.asarray(image)


def alpha_and_premultiplied_light(samples):
    orbits = Orbits(samples=samples)
    light = orbits.escaped * decoded(gray(abs(orbits.smooth / 20) ** 0.5))
    return (each.reshape(48, samples, 64, samples).mean((1, 3)) for each in (orbits.escaped, light))


@pytest.mark.parametrize("samples, more", [
    (1, {}), (3, {}), (3, dict(compression="small")), (2, dict(dither="on")), (3, dict(bits=16)),
    (2, dict(bits=16, compression="small"))], ids=str)
def test_a_png_has_the_colour_of_what_covers_each_pixel(daemon, samples, more):
    alpha, light = alpha_and_premultiplied_light(samples)
    png = daemon.get("/v1/render", samples=samples, **CLEAR | more).ok().body
    got, step = (levels_of(png), 2 / 65535) if "bits" in more else (rgba(png) / 255, 1 / 255)
    assert abs(got[..., 3] - alpha).max() < 0.51 * step and alpha.min() == 0
    error = abs(got[..., 1] - encoded(light / np.where(alpha > 0, alpha, 1)))
    edge = (alpha > 0) & (alpha < 1) if samples > 1 else alpha > 0
    assert np.quantile(error, 0.99) < step and np.median(error[edge]) < step
    assert np.array_equal(rgba(daemon.post("/v1/render", png).ok().body), rgba(png))


def test_an_exr_is_premultiplied(daemon):
    got, black = (read_exr(daemon.get("/v1/render", format="exr", **CLEAR | more).body)[1]
                  for more in (dict(samples=3), dict(samples=3, interior="000")))
    assert np.allclose(got.pop("A"), next(alpha_and_premultiplied_light(3)))
    assert got.keys() == black.keys() and all((got[name] == black[name]).all() for name in got)


def test_a_tile_is_otherwise_the_same(daemon):
    got = rgba(daemon.get("/v1/tiles/1/1/0.png", interior="Transparent", iterations=50).ok().body)
    black = daemon.get("/v1/tiles/1/1/0.png", iterations=50).pixels()
    assert np.array_equal(got[..., :3], black) and np.array_equal(got[..., 3], 255 * black.any(-1))


@pytest.mark.parametrize("resample", ["off", "on"])
def test_a_frame_of_a_movie(daemon, resample):
    frame = rgba(daemon.get("/v1/movie", format="png", from_span=1, seconds=1, fps=2, frames=1,
                            resample=resample, samples=2, **CLEAR | dict(palette="f80")).ok().body)
    alpha, _ = alpha_and_premultiplied_light(4)
    assert abs(frame[..., 3] / 255 - alpha).mean() < 0.02 < 1 - alpha.mean()
    assert (frame[frame[..., 3] > 0][:, :3] == (255, 136, 0)).all()


@pytest.mark.parametrize("format", ["png", "exr"])
def test_parts_join(tmp_path, format):
    poster = CLEAR | dict(format=format, width=1100, height=32)
    for top in 0, 16:
        (tmp_path / str(top)).write_bytes(
            operate("render", ONE_DEVICE, crop=f"0,{top},1100,16", **poster))
    joined = run("join", "parts=0,16", "-o", "-", cwd=tmp_path).stdout
    assert joined == operate("render", ONE_DEVICE, **poster)


@pytest.mark.parametrize("path, format", [("render", "jpeg"), ("render", "dat"), ("movie", "y4m"),
                                          ("movie", "jpeg"), ("jobs/movie", "mp4")])
def test_other_formats_refuse_it(daemon, path, format):
    frames = dict(frames=0) if "movie" in path else {}
    detail = daemon.post(f"/v1/{path}", b"", format=format, **CLEAR | frames).problem(400)
    assert "interior=transparent is for format=png or exr" in detail


def test_a_kfr_says_that_it_lacks_it(daemon):
    saved = daemon.get("/v1/location", format="kfr", interior="transparent", iterations=9, cycle=9)
    assert saved.ok().headers["Mandeld-Ignored"] == "interior"
