"""jitter=on: where it puts the samples, and that it removes moiré."""

import numpy as np
import pytest

from colours import VIEW, Orbits, decoded, encoded, gray, levels_of


def moves(columns, rows):
    """Saved pictures depend on this pattern."""
    row, column = np.mgrid[:rows, :columns].astype(np.uint32)
    bits = column + np.uint32(0x9e3779b9) * (row + 1)
    for shift, factor in (16, 0x7feb352d), (15, 0x846ca68b), (16, 1):
        bits = (bits ^ bits >> shift) * np.uint32(factor)
    return ((bits & 0xffff) + 1j * (bits >> 16) + 0.5 + 0.5j) / 65536 - (0.5 + 0.5j)


@pytest.mark.parametrize("precision", ["f64", "perturb"])
def test_each_sample_moves_within_its_cell(daemon, precision):
    orbits = Orbits(samples=2, rotate=30, moves=moves(128, 96))
    light = orbits.escaped * decoded(gray(abs(orbits.smooth / 20) ** 0.5))
    got = daemon.get("/v1/render", jitter="on", samples=2, rotate=30, palette="gray", cycle=20,
                     bits=16, **VIEW | dict(precision=precision)).ok().body
    error = abs(levels_of(got)[..., 0] - encoded(light.reshape(48, 2, 64, 2).mean((1, 3))))
    assert np.quantile(error, 0.99) < 2e-5


def test_in_an_exponential_map_too(daemon):
    """A step from 0 leads to c, so at this radius the smooth value tells |c|."""
    smooth = daemon.get("/v1/render", projection="exponential", re=0, im=0, span=4000, width=40,
                        height=30, format="npy", field="smooth", jitter="on", iterations=9).array()
    rows = np.arange(30)[:, None] + moves(40, 30).imag
    radius = 4000 * 50 / 30 / 2 * 2 ** (-rows / 30)
    assert np.allclose(smooth, 2 - np.log2(np.log2(radius)), rtol=0, atol=1e-6)


def test_moire_becomes_fine_noise(daemon):
    """Rings far finer than the samples, whose true picture is flat."""
    def coarse_contrast(jitter):
        pixels = daemon.get("/v1/render", re=0, im=600, span=40, width=96, height=96, samples=2,
                            palette="gray", curve="linear", cycle=8e-5, shift=2, iterations=9,
                            precision="f64", jitter=jitter).pixels()[..., 0]
        return decoded(pixels / 255).reshape(12, 8, 12, 8).mean((1, 3)).std()

    assert coarse_contrast("on") < coarse_contrast("off") / 3


def test_steepness_comes_from_the_derivative(daemon):
    look = VIEW | dict(jitter="on", coloring="gradient", shading="slopes")
    assert np.array_equal(daemon.get("/v1/render", differences="central", **look).pixels(),
                          daemon.get("/v1/render", **look).pixels())
