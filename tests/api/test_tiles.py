import urllib.parse

import numpy as np
import pytest

from harness import picture_of


def tile(daemon, z, x, y, **params):
    return daemon.get(f"/v1/tiles/{z}/{x}/{y}.png", **params)


def test_the_first_tile_covers_the_set(daemon):
    style = dict(iterations=200, cycle=20, palette="ember")
    whole = daemon.get("/v1/render", bbox="-2.5,-2,1.5,2", width=256, height=256, **style)
    assert np.array_equal(tile(daemon, 0, 0, 0, **style).pixels(), whole.pixels())


def as_params(header):
    return dict(member.split("=") for member in header.replace("=", "=auto:", 1).split(", "))


@pytest.mark.parametrize("style", [{}, dict(iterations="auto", cycle="auto", julia="-0.8,0.156")])
def test_tiles_join_with_their_defaults(daemon, style):
    replies = [[tile(daemon, 3, x, y, **style) for x in (2, 3)] for y in (2, 3)]
    header, = {reply.headers["Mandeld-Render"] for row in replies for reply in row}
    chosen = as_params(header)
    whole = daemon.get("/v1/render", bbox="-1.5,0,-0.5,1", width=512, height=512, **style | chosen)
    joined = np.vstack([np.hstack([reply.pixels() for reply in row]) for row in replies])
    assert np.array_equal(joined, whole.pixels())


def test_a_tile_at_2x_is_the_same_square(daemon):
    coarse, fine = tile(daemon, 2, 1, 1), tile(daemon, 2, 1, "1@2x")
    chosen = as_params(coarse.headers["Mandeld-Render"])
    whole = daemon.get("/v1/render", bbox="-1.5,0,-0.5,1", width=512, height=512, **chosen)
    assert np.array_equal(fine.pixels(), whole.pixels())
    assert fine.headers["ETag"] != coarse.headers["ETag"]
    assert "tile" in tile(daemon, 2, 1, "4@2x").problem(404)
    assert tile(daemon, 2, 1, "1@3x").status == 404


def test_stripes_join_as_in_a_picture_of_a_tile_s_height(daemon):
    style = dict(iterations=100, precision="f64", coloring="stripes", cycle=30)
    row = [tile(daemon, 1, x, 0, **style).pixels() for x in (0, 1)]
    whole = daemon.get("/v1/render", bbox="-2.5,0,1.5,2", width=512, height=256, **style)
    assert np.array_equal(np.hstack(row), whole.pixels())


def test_a_centred_map_joins_with_a_histogram(daemon):
    style = dict(julia="-0.8,0.156", iterations=100, precision="f64", coloring="histogram",
                 dither="on")
    rows = [[tile(daemon, 1, x, y, center="0,0", **style).pixels() for x in (0, 1)] for y in (0, 1)]
    whole = daemon.get("/v1/render", bbox="-2,-2,2,2", width=512, height=512, **style)
    assert np.array_equal(np.vstack([np.hstack(row) for row in rows]), whole.pixels())


def test_a_centre_keeps_its_digits_and_distance_its_contrast(daemon):
    level, centre = 200, "0,1." + "0" * 59 + "1"
    middle = 2 ** (level - 1)
    pixels = tile(daemon, level, middle, middle, center=centre, coloring="distance").pixels()
    assert pixels.std((0, 1)).min() > 20
    view = dict(re=f"{2 * 5**level}e-{level}", im=f"{10**level + 10**140 - 2 * 5**level}e-{level}",
                span=f"{4 * 5**level}e-{level}", width=256, height=256, iterations=5000)
    same = daemon.get("/v1/render", coloring="distance", **view).pixels()
    assert np.quantile(abs(pixels.astype(int) - same), 0.99) <= 1
    for wrong in "1", "0,1e200":
        assert "center" in tile(daemon, 0, 0, 0, center=wrong).problem(400)


@pytest.mark.parametrize("look", [{}, dict(coloring="histogram", flip="on")])
def test_a_map_is_stretched_and_mirrored_as_a_whole(daemon, look):
    style = dict(formula="burning-ship", stretch="1.6,-25", iterations=30, cycle=20,
                 precision="f64") | look
    rows = [[tile(daemon, 1, x, y, **style).pixels() for x in (0, 1)] for y in (0, 1)]
    whole = daemon.get("/v1/render", re=-0.5, im=0, span=4, width=512, height=512, **style)
    assert np.array_equal(np.vstack([np.hstack(row) for row in rows]), whole.pixels())


def test_a_deep_stretched_tile_lies_where_its_numbers_say(daemon):
    """A stretch of 2 at 45° has the matrix [[5, 3], [3, 5]] / 4. It takes (−⅛, ⅞) to (½, 1),
    which is where i lies from the map's middle."""
    level = 150
    x, y = (2 ** level * eighths // 32 for eighths in (15, 9))
    style = dict(stretch="2,45", iterations=2000, cycle=9)
    # The tile's centre is half a tile to the right of that corner and below it.
    view = dict(re=f"{5**level}e-{level}", im=f"{10**level - 5**level}e-{level}",
                span=f"{4 * 5**level}e-{level}", width=256, height=256)
    pixels = tile(daemon, level, x, y, **style).pixels()
    same = daemon.get("/v1/render", **view, **style).pixels()
    assert pixels.std() > 20 and np.quantile(abs(pixels.astype(int) - same), 0.99) <= 1


@pytest.mark.parametrize("stretch", ["auto", "0,0", "2", "2,1e999"])
def test_a_stretch_that_a_map_cannot_have_is_named(daemon, stretch):
    assert "stretch" in tile(daemon, 1, 0, 0, stretch=stretch).problem(400)


@pytest.mark.parametrize("style", [{}, dict(coloring="histogram", center="-0.5,1e-60"),
                                   dict(formula="tricorn,tricorn:3", stretch="3,10")])
def test_a_tile_is_the_render_that_its_query_names(daemon, style):
    png = tile(daemon, 70, 5 << 67, 1 << 68, iterations=300, **style).ok().body
    query = dict(urllib.parse.parse_qsl(picture_of(png)[1]))
    assert picture_of(daemon.get("/v1/render", **query).ok().body) == picture_of(png)


@pytest.mark.parametrize("z, x, y", [(0, 1, 0), (2, 0, 4), (2, -1, 0), ("a", 0, 0), (1, "0x1", 0),
                                     (100, 2**100, 0)])
def test_off_the_map(daemon, z, x, y):
    assert "tile" in tile(daemon, z, x, y).problem(404)


def test_a_level_past_max_digits(daemon):
    assert "max-digits" in tile(daemon, 10**30, 0, 0).problem(422)


def test_the_view_cannot_be_overridden(daemon):
    assert "span" in tile(daemon, 0, 0, 0, span=1).problem(400)
