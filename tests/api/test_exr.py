"""The EXR files that `render` writes, beside NumPy, and as OpenEXR's own tools read them."""

import shutil
import subprocess
import urllib.parse

import numpy as np
import pytest

from colours import VIEW, Orbits, decoded, levels_of, read_exr
from harness import ONE_DEVICE, operate
from jobs import result_of, submit

UNESCAPED = 0xffffffff


def exr_of(daemon, **params):
    return daemon.get("/v1/render", format="exr", **VIEW | params).ok().body


@pytest.mark.parametrize("params", [{}, dict(bailout=1000, rotate=25, flip=True), dict(samples=3)])
def test_the_channels(daemon, params):
    attributes, channels = read_exr(exr_of(daemon, **params))
    assert (attributes["Iterations"], attributes["IterationsBias"]) == (150, 1024)
    orbits = Orbits(**params | dict(samples=1))
    same = channels["N"] == np.where(orbits.escaped, orbits.count + 1024, UNESCAPED)
    assert same.mean() > 0.999

    def worst(error):
        return np.quantile(abs(error)[orbits.escaped & same], 0.99)

    de = channels["DEX"] + 1j * channels["DEY"]
    assert worst(channels["NF"] - orbits.fraction) < 2e-6
    assert worst(channels["T"] - orbits.turns) < 1e-6
    assert worst(de / orbits.de - 1) < 1e-6
    assert not de[channels["N"] == UNESCAPED].any()

    png = daemon.get("/v1/render", bits=16, **VIEW | params).ok().body
    light = np.stack([channels[name] for name in "RGB"], -1)
    assert abs(light - decoded(levels_of(png))).max() < 3e-5


def test_the_distance_at_depth_is_that_of_an_array(daemon):
    view = dict(re=0, im=1, span="1e-500", iterations=5000, precision="auto")
    channels = read_exr(exr_of(daemon, **view))[1]
    distance = daemon.get("/v1/render", format="npy", field="distance", **VIEW | view).array()
    np.testing.assert_allclose(np.hypot(channels["DEX"], channels["DEY"]), distance, 1e-5)


@pytest.mark.parametrize("formula, degree", [("burning-ship", 2), ("celtic:3", 3)])
def test_the_distance_vector_points_down_the_smooth_value(daemon, formula, degree):
    view = dict(formula=formula, re=0.9, im=0.9, span=0.1, rotate=30, stretch="2,10")
    channels = read_exr(exr_of(daemon, **view))[1]
    down, right = np.gradient(channels["N"] + channels["NF"].astype(float))
    gradient = -1 / (channels["DEX"] - 1j * channels["DEY"]) / np.log(degree)
    assert np.quantile(abs((right + 1j * down) / gradient - 1), 0.9) < 0.01


def test_counts_past_32_bits_take_two_channels(daemon):
    attributes, channels = read_exr(exr_of(daemon, re=0, im=0, span=9, iterations=2**32))
    counts = read_exr(exr_of(daemon, re=0, im=0, span=9, iterations=10**6))[1]["N"]
    assert attributes["Iterations"] == str(2**32) and "N" not in channels
    assert np.array_equal(channels["N0"], counts)
    assert np.array_equal(channels["N1"], np.where(counts == UNESCAPED, UNESCAPED, 0))


@pytest.mark.threads
@pytest.mark.plain
def test_crops_jobs_devices_frames_and_its_query_agree(daemon):
    params = VIEW | dict(format="exr", width=301, height=203)
    exr = daemon.get("/v1/render", **params).ok().body
    attributes, channels = read_exr(exr)
    assert operate("render", ",".join([ONE_DEVICE] * 3), **params) == exr
    assert operate("render", "cpu:portable", **params) == exr
    assert result_of(daemon, submit(daemon, **params)).body == exr
    assert daemon.get("/v1/movie", seconds=1, frames=29, **params).ok().body == exr
    query = dict(urllib.parse.parse_qsl(attributes["mandeld"]))
    assert daemon.get("/v1/render", format="exr", **query).ok().body == exr
    assert daemon.post("/v1/render", exr, format="exr").ok().body == exr
    crop = read_exr(daemon.get("/v1/render", crop="9,100,31,50", **params).ok().body)[1]
    assert all(np.array_equal(crop[name], channels[name][100:150, 9:40]) for name in channels)


@pytest.mark.parametrize("attribute", ["KallesFraktaler2+", "Fraktaler3"])
def test_the_other_programs_text_is_written_and_read(daemon, attribute):
    exr = exr_of(daemon)
    for name in {"mandeld", "KallesFraktaler2+", "Fraktaler3"} - {attribute}:
        exr = exr.replace(f"{name}\0string".encode(), f"_{name[1:]}\0string".encode())
    place = daemon.post("/v1/location", exr).ok().json()
    assert (place["re"], place["im"], place["iterations"]) == ("-0.2", "0.9", 150)
    assert "cut short" in daemon.post("/v1/location", exr[:100]).problem(400)
    assert attribute not in read_exr(exr_of(daemon, julia="0,1"))[0]


@pytest.mark.skipif(not shutil.which("exrmaketiled"), reason="OpenEXR's tools are not installed")
@pytest.mark.parametrize("params", [dict(width=1, height=1), dict(width=33, dpi=300),
                                    dict(re=0, im=0, span=9, iterations=2**32)])
def test_openexr_reads_the_same(daemon, tmp_path, params):
    def tool(*words):
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    exr = exr_of(daemon, **params)
    (tmp_path / "ours.exr").write_bytes(exr)
    header = tool("exrheader", "ours.exr")
    assert "incomplete" not in header and "IterationsBias (type int): 1024" in header
    tool("exrmaketiled", "-t", "64", "64", "-z", "none", "ours.exr", "theirs.exr")
    ours, theirs = read_exr(exr)[1], read_exr((tmp_path / "theirs.exr").read_bytes())[1]
    assert all(np.array_equal(ours[name], theirs[name]) for name in ours | theirs)
