"""Where pixels lie and what they count, in f32 and f64."""

import json

import numpy as np
import pytest

from harness import ROOT, array_of, operate

SHALLOW = [case for case in map(json.loads, (ROOT / "tests/escape-counts.jsonl").open())
           if float(case["view"]["span"]) >= 1e-9]


def field(daemon, **params):
    return daemon.get("/v1/render", format="npy", **params).array()


def points(re, im, span, width, height, rotate=0, flip=False):
    x, y = np.meshgrid(np.arange(width, dtype=np.longdouble), np.arange(height))
    offsets = ((x + 0.5 - width / 2) - 1j * (y + 0.5 - height / 2)) * np.longdouble(span) / height
    turn = np.exp(1j * np.radians(np.longdouble(rotate)))
    return np.longdouble(re) + 1j * np.longdouble(im) + (offsets.conj() if flip else offsets) * turn


def iterate(plane, iterations, bailout=256, julia=None):
    """Counts, and z and its derivative at each escape, in extended precision."""
    c = plane.ravel() if julia is None else np.full(plane.size, julia, plane.dtype)
    z = np.zeros_like(c) if julia is None else plane.ravel().copy()
    dz, counts = np.full_like(c, julia is not None), np.zeros(c.size, np.uint64)
    live = np.arange(c.size)
    for n in range(1, iterations + 1):
        dz[live] = 2 * z[live] * dz[live] + (julia is None)
        z[live] = z[live] ** 2 + c[live]
        escaped = abs(z[live]) > bailout
        counts[live[escaped]] = n
        live = live[~escaped]
    return (values.reshape(plane.shape) for values in (counts, z, dz))


def assert_stable_pixels_match(actual, plane, pitch, **formula):
    expected, *_ = iterate(plane, **formula)
    stable = np.ones(plane.shape, bool)
    for direction in np.exp(2j * np.pi * np.arange(8) / 8):
        stable &= next(iterate(plane + direction * pitch / 100, **formula)) == expected
    assert stable.mean() > 0.3
    assert np.array_equal(actual[stable], expected[stable])


@pytest.mark.parametrize("shortcuts", ["on", "off"])
@pytest.mark.parametrize("case", SHALLOW, ids=lambda case: case["name"])
def test_known_counts(daemon, case, shortcuts):
    counts = field(daemon, shortcuts=shortcuts, **case["view"])
    assert counts.dtype == np.uint64 and counts.shape == (180, 320)
    assert [[x, y, counts[y, x]] for x, y, _ in case["pixels"]] == case["pixels"]


@pytest.mark.parametrize("seed", range(12))
def test_stable_pixels_on_both_sides_of_the_switch_to_f64(daemon, seed):
    random = np.random.default_rng(seed)
    re, im = [(-0.745, 0.113), (0.28, 0.009), (-1.26, 0.04), (-0.1, 0.93)][seed % 4]
    pitch = [3.9e-4, 3.7e-4, 1e-2][seed % 3]
    view = dict(re=re + pitch * random.normal(), im=im, span=pitch * 24, width=33, height=24,
                rotate=random.uniform(-400, 400), flip=bool(seed & 4))
    reply = daemon.get("/v1/render", format="npy", iterations=700, **view)
    assert ("precision=f64" in reply.headers["Mandeld-Render"]) == (pitch < 3.8e-4)
    assert_stable_pixels_match(reply.array(), points(**view), pitch, iterations=700)


@pytest.mark.parametrize("c, span, bailout", [
    (-0.8 + 0.156j, 2.5, 256), (-0.8 + 0.156j, 1e-3, 256), (0.3 + 0.02j, 2, 2), (-6 + 0j, 6, 2)])
def test_julia(daemon, c, span, bailout):
    view = dict(re=0, im=0, span=span, width=41, height=30)
    counts = field(daemon, julia=f"{c.real},{c.imag}", iterations=400, bailout=bailout, **view)
    assert_stable_pixels_match(counts, points(**view), span / 30, iterations=400, bailout=bailout,
                               julia=c)


@pytest.mark.parametrize("re, im, count", [
    ("-2", "0", 0), ("0", "1", 0), ("0.25", "0", 0), ("-0.75", "0", 0), ("-1", "0", 0),
    ("2", "0", 2), ("1", "0", 3), ("-2.000001", "0", 1), ("0.250001", "0", 3140),
    ("0.2500000001", "0", 314157), ("-0.75", "0.00001", 314160)])
def test_slow_escapers_are_not_called_interior(daemon, re, im, count):
    assert field(daemon, re=re, im=im, span="1e-30", width=1, height=1, bailout=2,
                 iterations=400000, precision="f64")[0, 0] == count


def test_the_imaginary_axis_points_up(daemon):
    view = dict(re=0, im=0.75, span=2, width=1, height=2, bailout=2)
    assert field(daemon, **view).ravel().tolist() == [2, 0]
    assert field(daemon, flip="on", **view).ravel().tolist() == [0, 2]


def test_the_limit_itself_counts(daemon):
    point = dict(re=1, im=0, width=1, height=1, bailout=2)
    assert [field(daemon, iterations=n, **point)[0, 0] for n in (2, 3)] == [0, 3]


def test_smooth_values_have_no_bands(daemon):
    smooth = field(daemon, re=0.5, im=0, span=0.0001, width=1001, height=1, field="smooth")[0]
    assert abs(np.diff(smooth)).max() < 0.002
    assert smooth[500] == pytest.approx(5.2396, abs=1e-4)


@pytest.mark.parametrize("julia", [None, -0.4 + 0.6j])
def test_smooth_values_and_distances(daemon, julia):
    view = dict(re=-0.6, im=0.1, span=2.4, width=40, height=30)
    counts, z, dz = iterate(points(**view), 40, julia=julia)
    view |= dict(iterations=40, precision="f64") | ({"julia": "-0.4,0.6"} if julia else {})
    z = np.where(counts > 0, abs(z), np.nan)
    np.testing.assert_allclose(field(daemon, field="smooth", **view),
                               counts + 1 - np.log2(np.log2(z)), rtol=1e-7)
    np.testing.assert_allclose(field(daemon, field="distance", **view),
                               z * np.log(z) / abs(dz) / (2.4 / 30), rtol=1e-6)


def test_zoom_and_bbox_name_the_same_view(daemon):
    size = dict(width=32, height=16, iterations=200)
    expected = field(daemon, re=-0.5, im=0.5, span=0.5, **size)
    assert np.array_equal(field(daemon, re=-0.5, im=0.5, zoom=8, **size), expected)
    assert np.array_equal(field(daemon, bbox="-1,0.25,0,0.75", **size), expected)


def test_bbox_pixels_need_not_be_square(daemon):
    plane = np.add.outer(1j * (1 - (np.arange(10) + 0.5) / 10), -2 + (np.arange(50) + 0.5) / 20)
    counts = field(daemon, bbox="-2,0,0.5,1", width=50, height=10, iterations=99)
    assert_stable_pixels_match(counts, plane.astype(np.clongdouble), 0.05, iterations=99)


def test_a_plus_lost_in_a_url(daemon):
    path = "/v1/render?width=8&height=8&zoom=1e{}2&iterations=1e{}3"
    spaced, plain = (daemon.get(path.format(sign, sign)).pixels() for sign in ["+", ""])
    assert np.array_equal(spaced, plain)


@pytest.mark.parametrize("span", ["1e6", "1e30", "1e150"])
def test_far_outside_everything_escapes_at_once(daemon, span):
    assert (field(daemon, span=span, width=4, height=4) == 1).all()
    assert daemon.get("/v1/render", span=span, width=4, height=4, julia="0,1").pixels().any()


def test_the_command_line_and_http_agree(daemon):
    assert np.array_equal(array_of(operate("render", format="npy", width=50, height=30)),
                          field(daemon, width=50, height=30))
