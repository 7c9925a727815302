"""Colouring by a typed `value`, beside NumPy."""

import urllib.parse

import numpy as np
import pytest

from colours import VIEW, Orbits, gray, levels_of
from harness import picture_of
from jobs import result_of


def draw(daemon, view=VIEW, **params):
    reply = daemon.get("/v1/render", bits=16, palette="gray", **view | params)
    return levels_of(reply.ok().body)[..., 0]


@pytest.mark.parametrize("text, rounds", [
    ("count/7", lambda o: o.count / 7),
    ("sqrt(smooth) + i*count", lambda o: abs(o.smooth) ** 0.5),
    ("-log(distance)/8", lambda o: -np.log(abs(o.de) / 48) / 8),
    ("arg(z)/(2*pi) + log(z)", lambda o: o.turns + np.log(abs(o.z))),
    ("(1e9 + smooth)/4", lambda o: o.smooth / 4),
    ("1/(count - count)", lambda o: 0 * o.count),
])
def test_its_real_part_is_the_place_in_the_palette(daemon, text, rounds):
    orbits = Orbits()
    got = draw(daemon, value=text, coloring="histogram", cycle=3, curve="log")
    assert np.quantile(abs(got - gray(rounds(orbits)))[orbits.escaped], 0.99) < 5e-5
    assert not got[~orbits.escaped].any()


def test_the_finer_controls_still_apply(daemon):
    look = dict(offset=0.3, density=2, shift=1.1, shading="relief", samples=2)
    assert abs(draw(daemon, value="smooth", **look) -
               draw(daemon, curve="linear", cycle=1, **look)).max() < 2e-5


def test_a_plus_survives_a_url_a_picture_and_a_job(daemon):
    text = "smooth/1e+1 + -real(z)/cabs(z)+ .5"
    png = daemon.get("/v1/render", value=text, **VIEW).ok().body
    typed = f"/v1/render?{urllib.parse.urlencode(VIEW)}&value={text.replace(' ', '%20')}"
    job = daemon.post("/v1/jobs/render", b"", value=text, **VIEW).ok().headers["Location"]
    for again in (daemon.request("GET", typed), result_of(daemon, job),
                  daemon.request("GET", f"/v1/render?{picture_of(png)[1]}")):
        assert picture_of(again.ok().body)[0] == picture_of(png)[0]


def test_a_value_and_a_saved_colouring_replace_each_other(daemon):
    looks = dict(value="smooth/9"), dict(coloring="distance", density=3)
    pngs = [daemon.get("/v1/render", **VIEW | look).ok().body for look in looks]
    for saved, look, wanted in zip(pngs[::-1], looks, pngs):
        assert picture_of(daemon.post("/v1/render", saved, **look).body)[0] == picture_of(wanted)[0]


def test_tiles_and_resampled_movies(daemon):
    def by_value_and_in_bands(path, **params):
        return [daemon.get(path, iterations=50, **params | look).pixels().astype(int) for look in
                (dict(value="count/8"), dict(coloring="bands", curve="linear", cycle=8))]

    assert np.array_equal(*by_value_and_in_bands("/v1/tiles/1/0/1.png"))
    assert np.array_equal(*by_value_and_in_bands("/v1/movie", width=32, height=24, span=1, frames=5,
                                                 format="png", resample="on"))


def test_other_programs_lack_it(daemon):
    saved = daemon.get("/v1/location", format="kfr", value="count", jitter="on", iterations=9)
    assert set(saved.ok().headers["Mandeld-Ignored"].split(", ")) == {"value", "jitter"}


@pytest.mark.parametrize("text, cause", [("smooth*c", "column 8"), ("(count", "column 7"),
                                         ("", "value")])
def test_bad_text(daemon, text, cause):
    detail = daemon.get("/v1/render", value=text).problem(400)
    assert "value" in detail and cause in detail
