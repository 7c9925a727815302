"""`distance`, against SciPy."""

import os
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from scipy.spatial.distance import cdist, pdist, squareform

from harness import DEVICES, FAULTY_PROGRAM, ONE_DEVICE, PROGRAM, run
from matrices import CRAMPED_DEVICES, ask, assert_same, compute, normal

NAN = np.nan
METRICS = [{"metric": name} for name in ("euclidean", "sqeuclidean", "cityblock", "chebyshev",
                                         "cosine", "correlation", "hamming", "haversine", "dot",
                                         "canberra", "braycurtis", "jaccard")]
METRICS += [{"metric": "minkowski", "p": p} for p in (0.5, 1, 2, 3, 2.5, 40)]
each_metric = pytest.mark.parametrize("how", METRICS,
                                      ids=lambda how: "-".join(map(str, how.values())))
each_dtype = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def haversine(a, b):
    (lat_a, lon_a), (lat_b, lon_b) = np.radians(a).T[:, :, None], np.radians(b).T
    squared_sine = (np.sin((lat_a - lat_b) / 2) ** 2
                    + np.cos(lat_a) * np.cos(lat_b) * np.sin((lon_a - lon_b) / 2) ** 2)
    return 2 * 6371 * np.arcsin(np.sqrt(squared_sine))


def scipy_distances(a, b, how):
    if how["metric"] == "jaccard":  # older versions compare the values
        return cdist(a != 0, b != 0, **how)
    own = {"haversine": haversine, "dot": np.inner}.get(how["metric"])
    return own(a, b) if own else cdist(a, b, **how)


def assert_as_scipy(found, a, b, how):
    assert (found.dtype, found.shape) == (a.dtype, (len(a), len(b)))
    a, b = a.astype(float), b.astype(float)
    expected = scipy_distances(a, b, how)
    tolerance = 3e-6 if found.dtype == np.float32 else 1e-11
    floor = tolerance if how["metric"] in ("cosine", "correlation", "haversine") else 0
    floor = tolerance * a.shape[1] if how["metric"] == "dot" else floor
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=floor)


def points(how, seed, rows, features, dtype):
    if how["metric"] == "haversine":
        return np.random.default_rng(seed).uniform((-90, -180), (90, 180), (rows, 2)).astype(dtype)
    values = normal(seed, rows, features, dtype=dtype)
    return values.round() if how["metric"] in ("hamming", "jaccard") else values


def assert_nearest(found, distances, k, skip_self, how={}):
    order = np.argsort(-distances if how.get("metric") == "dot" else distances, axis=1,
                       kind="stable")
    if skip_self:
        order = order[order != np.arange(len(order))[:, None]].reshape(len(order), -1)
    assert_same(found["index"], order[:, :k])
    assert_same(found["distance"], np.take_along_axis(distances, order[:, :k], axis=1))


@each_metric
@each_dtype
def test_every_form_of_every_metric(daemon, how, dtype):
    a, b = points(how, 1, 131, 19, dtype), points(how, 2, 259, 19, dtype)
    between = ask(daemon, "distance", a=a, b=b, **how).array()
    assert_as_scipy(between, a, b, how)
    assert_nearest(ask(daemon, "distance", a=a, b=b, k=7, **how).array(), between, 7, False, how)

    within = ask(daemon, "distance", a=b, **how).array()
    assert_as_scipy(within, b, b, how)
    assert how["metric"] == "dot" or not within.diagonal().any()
    assert within.tobytes() == within.T.tobytes()
    assert_same(ask(daemon, "distance", a=b, condensed="on", **how).array(),
                squareform(within, checks=False))
    assert_nearest(ask(daemon, "distance", a=b, k=258, **how).array(), within, 258, True, how)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(how=strategies.sampled_from(METRICS), dtype=strategies.sampled_from([np.float32, float]),
       rows=strategies.integers(1, 140), columns=strategies.integers(1, 140),
       features=strategies.integers(2, 70) | strategies.sampled_from([1023, 1024, 1025, 2050]),
       seed=strategies.integers(0, 2**32))
def test_any_shape(daemon, how, dtype, rows, columns, features, seed):
    rows = min(rows, 5) if features > 1000 else rows
    a, b = points(how, seed, rows, features, dtype), points(how, seed + 1, columns, features, dtype)
    found = ask(daemon, "distance", a=a, b=b, **how).array()
    assert_as_scipy(found, a, b, how)
    k = 1 + seed % columns
    assert_nearest(ask(daemon, "distance", a=a, b=b, k=k, **how).array(), found, k, False, how)


@pytest.mark.plain
@pytest.mark.parametrize("isa", ["portable", "avx2", "avx512"])
def test_every_device_gives_the_same_bits(daemon, start_daemon, isa):
    if b"lacks the instruction set" in run("devices", "--devices", f"cpu:{isa}").stderr:
        pytest.skip(f"no {isa}")
    other = start_daemon(devices=f"cpu:{isa}")
    for how in METRICS:
        for dtype, rows, features in (np.float32, 70, 5), (float, 70, 5), (np.float32, 6, 1100):
            a = points(how, 3, rows, features, dtype)
            a[4, 1] = NAN
            for form in {}, {"k": 3}:
                assert (ask(other, "distance", a=a, **how, **form).ok().body
                        == ask(daemon, "distance", a=a, **how, **form).ok().body), how


@pytest.mark.threads
@pytest.mark.parametrize("form", [{}, {"condensed": "on"}, {"k": 5}])
@pytest.mark.parametrize("count", [2, 7])
def test_devices_share_the_rows(daemon, tmp_path, form, count):
    a = normal(4, 1500, 3, dtype=np.float32)
    shared = compute(tmp_path, "distance", a=a, devices=",".join([ONE_DEVICE] * count), **form)
    assert shared.tobytes() == ask(daemon, "distance", a=a, **form).array().tobytes()


@pytest.mark.threads
def test_a_failing_device_hands_its_rows_over(tmp_path):
    a = normal(5, 1500, 2)
    found = compute(tmp_path, "distance", a=a, condensed="on", program=FAULTY_PROGRAM,
                    devices="failing:1,slow:5")
    np.testing.assert_allclose(found, pdist(a), rtol=1e-14)


def test_search_across_many_blocks_with_ties(daemon):
    a = np.random.default_rng(6).integers(0, 30, (140, 2)).astype(np.float32)
    b = np.random.default_rng(7).integers(0, 30, (20000, 2)).astype(np.float32)
    b[::97] = NAN
    found = ask(daemon, "distance", a=a, b=b, k=4500, metric="cityblock").array()
    assert_nearest(found, cdist(a, b, "cityblock").astype(np.float32), 4500, False)


@pytest.mark.parametrize("devices", CRAMPED_DEVICES)
@pytest.mark.parametrize("rows, features", [(9000, 250), (1100, 2100)])
def test_points_that_do_not_fit_on_the_device(tmp_path, devices, rows, features):
    a, b = normal(8, 3, features), normal(9, rows, features)
    found = compute(tmp_path, "distance", a=a, b=b, devices=devices, program=FAULTY_PROGRAM)
    assert_as_scipy(found, a, b, {"metric": "euclidean"})


def test_a_row_longer_than_a_piece(daemon):
    a, b = np.array([0.0, -1]), np.arange(2**21 + 5.0)
    assert_same(ask(daemon, "distance", a=a, b=b).array(), b - a[:, None])


def test_close_points_far_from_the_origin(daemon):
    for a in np.float32([[400000, 5000000], [400003, 5000004]]), b"1700000000,0\n1700000003,4\n":
        assert ask(daemon, "distance", a=a).array().tolist() == [[0, 5], [5, 0]]


@pytest.mark.parametrize("scale", [2.0**100, 2.0**-100])
@pytest.mark.parametrize("how", [{"metric": "euclidean"}, {"metric": "minkowski", "p": 5},
                                 {"metric": "cosine"}])
def test_f32_at_the_ends_of_its_range(daemon, scale, how):
    a = normal(10, 9, 4, dtype=np.float32) * np.float32(scale)
    assert_as_scipy(ask(daemon, "distance", a=a, **how).array(), a, a, how)


@pytest.mark.parametrize("columns", [2, 1100])
@pytest.mark.parametrize("p, scale", [(100, 4000), (100, 1e-9), (2.5, 1e200), (3, 1e-200),
                                      (5000, 1), (2, 1e200), (2, 1e154), (2, 1e-200)])
def test_minkowski_where_the_powers_leave_the_range_of_f64(daemon, p, scale, columns):
    a = normal(11, 4, columns) * scale
    a[1], a[2] = a[0] * (1 + 1e-9), a[0]
    gaps = [abs(a[i] - a[j]) for i in range(4) for j in range(i + 1, 4)]
    expected = [gap.max() * np.linalg.norm(gap / (gap.max() or 1), p) for gap in gaps]
    found = ask(daemon, "distance", a=a, metric="minkowski", p=p, condensed="on").array()
    np.testing.assert_allclose(found, expected, rtol=1e-12)


@each_dtype
def test_the_last_feature_counts(daemon, dtype):
    a = np.zeros((2, 1025), dtype)
    a[-1, -1] = 7
    assert ask(daemon, "distance", a=a, condensed="on").array().tolist() == [7]


def test_wide_f32_rows_stay_accurate(daemon):
    a = np.float32([[0], [0.1]]).repeat(500000, axis=1)
    found = ask(daemon, "distance", a=a, metric="cityblock")
    assert found.array()[0, 1] == pytest.approx(50000, rel=2e-5)


@each_dtype
def test_cosine(daemon, dtype):
    a, b = dtype([[1, 2, 2]]), dtype([[2, 4, 4], [-1, -2, -2], [0, 0, 0]])
    np.testing.assert_allclose(ask(daemon, "distance", a=a, b=b, metric="cosine").array(),
                               [[0, 2, NAN]], rtol=np.finfo(dtype).eps)
    a = normal(11, 200, 7, dtype=dtype)
    found = ask(daemon, "distance", a=a, b=np.vstack([3 * a, -3 * a]), metric="cosine").array()
    assert 0 <= found.min() and found.max() <= 2


def test_a_constant_row_has_no_correlation(daemon):
    a = np.array([[0.1, 0.1, 0.1], [1, 2, 4]])
    assert np.isnan(ask(daemon, "distance", a=a, metric="correlation", condensed="on").array())


@pytest.mark.parametrize("how", [{"metric": "chebyshev"}, {"metric": "minkowski", "p": "inf"}])
@pytest.mark.parametrize("padding", [0, 1500])
def test_chebyshev_keeps_nan(daemon, how, padding):
    a = np.pad([[0, 0], [3, NAN], [3, 4]], ((0, 0), (0, padding)))
    condensed = ask(daemon, "distance", a=a, condensed="on", **how).array()
    assert_same(condensed, np.array([NAN, 4, NAN]))


@pytest.mark.parametrize("how", [how for how in METRICS
                                 if how["metric"] not in ("chebyshev", "haversine", "canberra")])
def test_nan_and_infinity_as_in_scipy(daemon, how):
    a = np.array([[1, 2, 4], [1, NAN, 3], [np.inf, 0, 1], [2, 0, -np.inf], [5, 1, 2]])
    with np.errstate(invalid="ignore"):
        assert_as_scipy(ask(daemon, "distance", a=a, **how).array(), a, a, how)


@pytest.mark.parametrize("name, usual", [("l1", "cityblock"), ("manhattan", "cityblock"),
                                         ("l2", "euclidean")])
def test_other_names(daemon, name, usual):
    assert (daemon.get("/v1/distance", a="random:9x4", metric=name).ok().body
            == daemon.get("/v1/distance", a="random:9x4", metric=usual).body)


@pytest.mark.parametrize("metric, expected", [("canberra", [0, 1, NAN]), ("jaccard", [0, 1, 1]),
                                              ("braycurtis", [NAN, 1, NAN])])
def test_ratios_of_zeros_and_nan(daemon, metric, expected):
    b = np.array([[0, 0], [0, 2], [NAN, 0]])
    assert_same(ask(daemon, "distance", a=b[:1], b=b, metric=metric).array()[0],
                np.array(expected, float))


@each_dtype
def test_the_largest_dot_products_come_first_and_nan_last(daemon, dtype):
    b = dtype([NAN, -1, np.inf, 0, -np.inf, 2, -3, 2])
    found = ask(daemon, "distance", a=dtype([1]), b=b, metric="dot", k=8).array()[0]
    assert found["index"].tolist() == [2, 5, 7, 3, 1, 6, 4, 0]
    assert_same(found["distance"], b[found["index"]])


@pytest.mark.parametrize("metric", ["cityblock", "dot", "braycurtis"])
@pytest.mark.parametrize("queries", [1, 3])
def test_few_queries_among_many_points_with_ties(daemon, metric, queries):
    b = np.random.default_rng(12).integers(1, 200, (300000, 2)).astype(np.float32)
    a, how = b[:queries], {"metric": metric}
    distances = ask(daemon, "distance", a=a, b=b, **how).array()
    assert_as_scipy(distances, a, b, how)
    assert_nearest(ask(daemon, "distance", a=a, b=b, k=50, **how).array(), distances, 50, False,
                   how)


def test_haversine(daemon):
    a = np.array([[0, 179.5], [60, 0], [10, 20], [90, 0], [30, 40]])
    b = np.array([[0, -179.5], [60, 90], [10.00001, 20], [-90, 0], [30, 400]])
    found = ask(daemon, "distance", a=a, b=b, metric="haversine").array().diagonal()
    np.testing.assert_allclose(found, [111.194927, 4604.539893, 0.00111195, 6371 * np.pi, 0],
                               rtol=5e-9, atol=1e-9)


def test_neighbours_as_text(daemon):
    document = {"a": [[0], [0], [2.5], [None]], "k": 3}
    assert daemon.post_json("/v1/distance", document).json() == {
        "index": [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]],
        "distance": [[0, 2.5, None], [0, 2.5, None], [2.5, 2.5, None], [None] * 3]}
    assert ask(daemon, "distance", a=b"0\n1.5\n", k=1, format="csv").body == (
        b"row,rank,index,distance\n0,0,1,1.5\n1,0,0,1.5\n")


def test_long_lists_of_neighbours_are_the_same_in_every_format(daemon):
    params = {"a": "random:900x3", "k": 37}
    expected = ask(daemon, "distance", **params).array()
    assert expected.dtype == np.dtype([("index", "<i8"), ("distance", "<f4")])
    document = ask(daemon, "distance", format="json", **params).json()
    assert_same(np.array(document["index"]), expected["index"])
    assert_same(np.float32(document["distance"]), expected["distance"])
    lines = ask(daemon, "distance", format="csv", **params).body.splitlines()
    assert_same(np.loadtxt(lines[1:], np.float32, delimiter=",").T.reshape(4, 900, 37),
                np.float32([*np.indices((900, 37)), expected["index"], expected["distance"]]))


def test_no_pairs(daemon):
    one, none = np.ones((1, 3)), np.ones((0, 3))
    assert ask(daemon, "distance", a=one, condensed="on").array().shape == (0,)
    assert ask(daemon, "distance", a=none, condensed="on", format="json").json() == []
    assert ask(daemon, "distance", a=one, b=none).array().shape == (1, 0)
    assert ask(daemon, "distance", a=none, b=one, k=1).array().shape == (0, 1)
    assert ask(daemon, "distance", a=none, b=one, k=1, format="json").json() == {
        "index": [], "distance": []}


@pytest.mark.parametrize("params, words", [
    ({"b": "random:4x2"}, "a is 4x3 and b is 4x2"),
    ({"k": 4}, "k must be at most 3"),
    ({"k": 5, "b": "random:4x3"}, "k must be at most 4"),
    ({"k": 0}, "k must be"),
    ({"k": 1, "condensed": "on"}, "either k or condensed"),
    ({"b": "random:4x3", "condensed": "on"}, "takes no b"),
    ({"p": 3}, "p goes with metric=minkowski"),
    ({"p": 0, "metric": "minkowski"}, "p must be"),
    ({"metric": "euclid"}, "euclidean"),
    ({"metric": "haversine"}, "2 columns"),
    ({"metric": "haversine", "a": np.array([[0, 0], [151.2, -33.9]])}, "latitude 151.2"),
    ({"a": np.ones((3, 0))}, "no columns"),
    ({"a": np.float64(3)}, "single number"),
])
def test_refusals(daemon, params, words):
    assert words in ask(daemon, "distance", **{"a": "random:4x3"} | params).problem(400)


@pytest.mark.huge
def test_more_cells_than_32_bits_can_count(tmp_path):
    column = np.arange(65537, dtype=np.float32)
    np.save(tmp_path / "a.npy", column)
    command = [PROGRAM, "distance", tmp_path / "a.npy", "--devices", DEVICES, "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0, pipesize=2**20) as process:
        assert b"(65537, 65537)" in process.stdout.readline()
        with open(os.devnull, "wb") as nowhere:
            unwanted = 65536 * column.nbytes
            while unwanted and (moved := os.splice(process.stdout.fileno(), nowhere.fileno(),
                                                   unwanted)):
                unwanted -= moved
        assert_same(np.frombuffer(process.stdout.read(), np.float32), column[::-1])
    assert process.returncode == 0


@pytest.mark.huge
def test_neighbours_of_a_matrix_too_big_to_hold(start_daemon):
    """Its 19 GB have more cells than 32 bits can count."""
    daemon, rows = start_daemon(max_memory="1G", max_result="1G"), np.arange(70000)
    expected = np.stack([rows - 1, rows + 1], axis=1)
    expected[0], expected[-1] = (1, 2), (69998, 69997)
    found = ask(daemon, "distance", a=rows.astype(np.float32), k=2).array()
    assert_same(found["index"], expected)


def test_tiny_differences_beside_ordinary_values(daemon):
    a = np.float32([[0, 0], [3e-30, 4e-30], [1, 1]])
    assert ask(daemon, "distance", a=a).array()[0, 1] == pytest.approx(5e-30, rel=1e-6, abs=0)


@pytest.mark.parametrize("form", [dict(a="random:5000x1"), dict(a="random:4000x2", condensed="on"),
                                  dict(a="random:3x1", b="random:400000x1"),
                                  dict(a="random:2000x2", k=900)])
def test_a_result_streams_through_little_memory(daemon, start_daemon, form):
    small = start_daemon(max_memory="16M")
    assert small.get("/v1/distance", **form).ok().body == daemon.get("/v1/distance", **form).body


def test_inputs_that_could_never_fit_together(start_daemon):
    reply = start_daemon(max_memory="32M").get("/v1/distance", a="random:2200x2200",
                                               b="random:2200x2200")
    assert "max-memory" in reply.problem(422)
