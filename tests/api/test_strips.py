"""projection=exponential beside exact counts, and resample=on beside supersampled frames."""

import numpy as np
import pytest
from mpmath import mp

from colours import read_exr
from exact import Plane

STRIP = dict(projection="exponential", width=54, height=6, iterations=600, cycle=20)
ZOOM = dict(re="-0.743643887037151", im="0.13182590420533", from_span=0.01, span=0.001, width=49,
            height=29, iterations=300, seconds=1, fps=4, format="png")


class Strip(Plane):
    def point(self, x, y):
        width, height = 2 * self.middle.real + 1, 2 * self.middle.imag + 1
        offset = mp.hypot(width, height) / 2 * mp.power(2, -y / height) * mp.expjpi(2 * x / width)
        return self.centre + self.pitch * (offset.conjugate() if self.flip else offset)


@pytest.mark.parametrize("place", [
    dict(re=-0.75, im=0.1, span=0.1), dict(re=0, im=1, span="1e-40", rotate=30, flip="on"),
])
def test_counts_are_those_of_the_map(daemon, place):
    counts = daemon.get("/v1/render", format="npy", **STRIP | place).ok().array()
    pixels = [(x, y) for x in range(0, 54, 2) for y in range(6)]
    assert not Strip(**STRIP | place).wrong_pixels(counts, pixels)
    assert len(np.unique(counts)) > 4


@pytest.mark.parametrize("height", [40, 100])
def test_distances_are_in_the_strips_own_pixels(daemon, height):
    """The smooth value falls by 1 / (distance · ln 2) a pixel, along the distance vector."""
    view = STRIP | dict(re=0, im=0, span=1.2, width=360, height=height, rotate=10)
    view["span"] = 12 * height / np.hypot(360, height)
    smooth, distance = (daemon.get("/v1/render", format="npy", field=field, **view).ok().array()
                        for field in ("smooth", "distance"))
    channels = read_exr(daemon.get("/v1/render", format="exr", **view).ok().body)[1]
    vector = channels["DEX"] + 1j * channels["DEY"]
    assert np.allclose(abs(vector), distance, rtol=1e-4)
    down, right = np.gradient(smooth)
    assert np.abs((right - 1j * down) * vector * np.log(2) + 1)[1:-1, 1:-1].max() < 0.02


def test_fraktaler_3s_files_hold_it(daemon):
    view = dict(re=-0.75, im=0.1, span=0.1, rotate=20, stretch="2,30", iterations=99)
    reply = daemon.get("/v1/location", format="f3", projection="exponential", **view).ok()
    saved = reply.body
    assert b"exponential_map = true\n" in saved and "Mandeld-Ignored" not in reply.headers
    size = dict(format="npy", width=54, height=6)
    assert np.array_equal(daemon.post("/v1/render", saved, **size).ok().array(), daemon.get(
        "/v1/render", projection="exponential", **view | size).ok().array())


def test_a_kfr_holds_the_plane_view_and_says_so(daemon):
    view = dict(format="kfr", re=-0.75, im=0.1, span=0.1, rotate=20, iterations=99, cycle=9)
    saved = daemon.get("/v1/location", projection="exponential", **view).ok()
    assert saved.body == daemon.get("/v1/location", **view).ok().body
    assert "projection" in saved.headers["Mandeld-Ignored"]

    older = b"Re: 0\nIm: 1\nZoom: 9\nImagPointsUp: 0\nExponentialMap: 1\n"
    read = daemon.post("/v1/location", older).ok().json()
    assert (read["projection"], read["flip"]) == ("exponential", "off")


def test_a_movie_is_its_strips_with_the_deepest_first(daemon):
    view = STRIP | dict(re=0, im=1, iterations=600, cycle="auto")
    deepest = daemon.get("/v1/render", span=2**-9, **view).ok()
    cycle = deepest.headers["Mandeld-Render"].split("=")[-1]
    movie = view | dict(span=2**-9, from_span=3, format="png")
    for number in 0, 1, 11:
        strip = daemon.get("/v1/render", span=2**(number - 9), **view | dict(cycle=cycle)).ok()
        frame = daemon.get("/v1/movie", frames=number, **movie).ok()
        assert np.abs(frame.pixels() - strip.pixels().astype(int)).max() <= 1
    assert "0-11" in daemon.get("/v1/movie", frames=12, **movie).problem(400)


@pytest.mark.parametrize("more", [
    {}, dict(spin=70, drift=1, flip="on", rotate=10, shading="relief"),
    dict(re=0, im=1, from_span="1e-40", span="1e-38", coloring="distance", crop="9,5,30,20"),
    dict(re=-1.75, im=-0.03, from_span=0.1, span=0.03, formula="burning-ship", spin=50,
         coloring="histogram"), dict(stretch="2,30", spin=50),
])
def test_resampled_frames_are_near_supersampled_ones(daemon, more):
    def frame(**params):
        return daemon.get("/v1/movie", frames=1, **ZOOM | more | params).ok().pixels().astype(float)

    fine = frame(samples=8)
    assert np.square(frame(resample="on") - fine).mean() < np.square(frame() - fine).mean() / 2


@pytest.mark.parametrize("side", [1, 32, 33])
def test_there_is_no_seam_and_no_hole(daemon, side):
    """Outside the set, where the picture is smooth."""
    view = ZOOM | dict(re=0.6, im=0.8, from_span=0.1, span=0.01, width=side, height=side, cycle=2,
                       frames=2)
    resampled, plain = (daemon.get("/v1/movie", resample=each, **view).ok()
                        for each in ("on", "off"))
    assert np.abs(resampled.pixels() - plain.pixels().astype(int)).max() <= 2


def test_resampling_gives_exr_and_16_bits(daemon):
    view = ZOOM | dict(re=0.6, im=0.8, from_span=0.1, span=0.01, frames=1, spin=100)
    resampled, plain = (read_exr(daemon.get("/v1/movie", **view | dict(format="exr", resample=each))
                                 .ok().body)[1] for each in ("on", "off"))
    for name in "R", "DEX", "DEY":
        assert np.abs(resampled[name] - plain[name]).max() < 0.03 * np.abs(plain[name]).max()
    shallow, deep = (daemon.get("/v1/movie", resample="on", bits=bits, **view).ok()
                     for bits in (8, 16))
    assert deep.body[24] == 16 and np.abs(deep.pixels() - shallow.pixels().astype(int)).max() <= 1


def test_memory_follows_the_frame_and_not_the_length(start_daemon):
    daemon = start_daemon(max_memory="16M")
    zoom = dict(re=3, im=0, span="1e-100", iterations=9, cycle=9, seconds=1, resample="on")
    daemon.get("/v1/movie", width=48, height=27, **zoom).ok()
    assert "max-memory" in daemon.get("/v1/movie", **zoom).problem(422)
