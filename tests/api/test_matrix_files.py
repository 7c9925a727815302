"""Matrices in the forms that people save them in, and CSV and JSON that lose nothing."""

import io
import json
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

NAN, INF = np.nan, np.inf
TABLE = [[1.5, -2, 1200.25], [3, 4.125, 15000]]
ROWS = "1.5,-2,1200.25\n3,4.125,15000\n"


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asanyarray(array), version)
    return file.getvalue()


@pytest.fixture(scope="module")
def read(daemon):
    """The reply to 1 * content + (-0), which is the content itself, bit for bit."""
    def send(content, shape=(1, 1), **params):
        content = content.encode() if isinstance(content, str) else content
        files = {"a": content, "b": npy(np.full(shape, -0.0, np.float32))}
        return daemon.post_files("/v1/saxpy", files, alpha=1, **params)
    return send


def assert_reads_as(read, content, expected, **params):
    np.testing.assert_array_equal(read(content, np.shape(expected), **params).array(), expected)


SPELLINGS = {
    "plain": ROWS,
    "no last line end": ROWS.strip(),
    "spreadsheet": "\ufeff" + ROWS.replace("\n", "\r\n"),
    "classic Mac": ROWS.replace("\n", "\r"),
    "tabs": ROWS.replace(",", "\t"),
    "aligned with spaces": "  x      y     z\n  1.5   -2     1200.25\n  3      4.125 15000  \n",
    "semicolons": ROWS.replace(",", ";"),
    "decimal commas": "x;y;z\n1,5;-2;1200,25\n3;4,125;15000\n",
    "decimal commas and tabs": "1,5\t-2\t1200,25\n3\t4,125\t15000\n",
    "quoted decimal commas": '"1,5",-2,"1200,25"\n3,"4,125",15000\n',
    "padded": ROWS.replace(",", " ,  "),
    "exponents": "+15e-1,-2.,1.20025E+03\n.3e1,4.125,1.5e4\n",
    "header": "x,y,z\n" + ROWS,
    "quoted header": '"x, m","y\n(""up"")",z #3\n' + ROWS,
    "header of units": "[m],[s],[kg]\n" + ROWS,
    "title": "Survey of 2024\n\nx,y,z\n" + ROWS,
    "title with commas after it": "Survey,,\n,,\nx,y,z\n" + ROWS,
    "title and no header": "Survey\n" + ROWS,
    "title above spaces": "The whole long survey\nx y z\n" + ROWS.replace(",", " "),
    "Excel's hint": "sep=;\n" + ROWS.replace(",", ";"),
    "comments": "# made; by, hand\n1.5,-2,1200.25 # first\n  # 7,7,7\n3,4.125,15000\n",
    "empty rows": "\n\n1.5,-2,1200.25\n\n \n3,4.125,15000\n,,\n\n",
    "separators at the ends": ROWS.replace("\n", ",\n"),
    "JSON": json.dumps(TABLE),
    "indented JSON": "\ufeff" + json.dumps(TABLE, indent=2).replace("\n", "\r\n"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_table(read, name):
    assert_reads_as(read, SPELLINGS[name], TABLE)


@pytest.mark.parametrize("content, params, expected", [
    ("1,NA,3\nNaN,,6\n7,8,\n", {}, [[1, NAN, 3], [NAN, NAN, 6], [7, 8, NAN]]),
    ("NA,NA\n#N/A,-inf\n", {}, [[NAN, NAN], [NAN, -INF]]),
    ("\t2\n3\t4\n", {}, [[NAN, 2], [3, 4]]),
    ("x\n1\n2\n", {}, [[1], [2]]),
    ("[[null, NaN], [-Infinity, true]]", {}, [[NAN, NAN], [-INF, 1]]),
    ("[1, 2, 3]", {}, [1, 2, 3]),
    ("2023,2024\n1,2\n", {"header": "on"}, [[1, 2]]),
    ("name,2024\nAda,2\n", {"header": "on", "columns": "2024"}, [[2]]),
    ("Ada,1\nBob,2\n", {"header": "off", "columns": "1"}, [[1], [2]]),
    ('name,x,Y\n"Ada, Lady",1,2\n', {"columns": "y, 1"}, [[2, 1]]),
    ("x,X\n1,2\n", {"columns": "X"}, [[2]]),
    (",x\n0,5\n1,6\n", {"columns": "x"}, [[5], [6]]),
    (",x\n0,5\n1,6\n", {"header": "on"}, [[0, 5], [1, 6]]),
    ("9007199254740992,0.1\n", {}, [[2**53, 0.1]]),
])
def test_missing_values_headers_and_columns(read, content, params, expected):
    assert_reads_as(read, content, expected, **params)


@pytest.mark.parametrize("content, params, words", [
    ("1,2\n\n# note\n3,four\n", {}, ["line 4, column 2", "'four'"]),
    ("kind,x\nAdelie,1\n", {}, ["line 2, column 1 (kind)", "columns"]),
    ("x,2,3\n4,5,6\n", {}, ["line 1", "'x'", "header"]),
    ("1 2\n3\t4\n5\t6\n", {}, ["line 1", "'1 2'"]),
    ("1.5,2.5\n3\t4\n5\t6\n", {}, ["line 1", "'1.5,2.5'"]),
    ("1,2,3\n4,5\n", {}, ["line 2, column 3"]),
    ("1,2\n3,4,5\n", {}, ["line 2, column 3"]),
    ('1,2\n3,"4\n', {}, ["line 2, column 2", "quote"]),
    ("Survey, spring, 2024 data\nx,y,z\n" + ROWS, {}, ["line 2", "skip`"]),
    ("x,y\n", {}, ["header"]),
    ("# nothing\n", {}, ["empty"]),
    (",x,y\n0,1.5,2\n1,3,4\n", {}, ["line 1, column 1", "row labels"]),
    ("x y\n1 5 6\n2 7 8\n", {}, ["header on line 1"]),
    ("x;y\n1,5;1.200\n", {}, ["line 2", "decimal mark"]),
    ('x,y\n"1,200",3\n', {}, ["line 2", "thousands"]),
    ("weight\n1,5\n2,25\n", {}, ["decimal commas"]),
    ("x,y\n1,2\n", {"columns": "z"}, ["columns", "'z'"]),
    ("1,2\n", {"columns": "2"}, ["columns", "from 0 to 1"]),
    ("1,2\n".encode("utf-16"), {}, ["UTF-16"]),
    ("9007199254740993\n", {}, ["line 1, column 1", "exactly"]),
    ("16777217\n", {"dtype": "f32"}, ["exactly", "f64"]),
    ("1e39\n", {"dtype": "f32"}, ["too large"]),
    ("[[1, 2],\n [3]]", {}, ["line 2", "row 2 has 1"]),
    ('[[1, 2],\n [3, "four"]]', {}, ["line 2, column 11", "'four'"]),
    ("[[1, 2], [3, 4]", {}, ["JSON"]),
    ("[[[1]]]", {}, ["rows of numbers"]),
    (npy(np.array([[None]])), {}, ["objects"]),
    (npy(np.ones(2, complex)), {}, ["complex"]),
    (npy(np.ones(2, "f4,f4")), {}, ["structured"]),
    (npy(np.ones((1, 1, 1))), {}, ["dimensions"]),
    (npy(np.ones((4, 4)))[:-1], {}, ["cut short"]),
    (npy(np.array([[1, 2**53 + 1]])), {}, ["[0, 1]", "exactly"]),
], ids=lambda value: " ".join(value) if isinstance(value, list) else "")
def test_a_refusal_names_the_input_the_place_and_the_cause(read, content, params, words):
    detail = read(content, **params).problem(400)
    assert detail.startswith("a: ") and all(word in detail for word in words), detail


def test_a_table_that_curl_stripped_of_line_ends_is_refused(daemon):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert "--data-binary" in daemon.post("/v1/distance", b"1,23,4", headers=form).problem(400)
    assert daemon.post("/v1/distance", b"0,0\n3,4", headers=form).array()[0, 1] == 5


@pytest.mark.parametrize("code", "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 g".split())
def test_npy_of_any_type_order_and_version(read, code):
    scale = {"b": 1, "i": -1, "u": 1}.get(code[0], -0.25)
    values = (np.random.default_rng(1).integers(0, 128, (37, 5)) * scale).astype(code)
    for version, (byte_order, layout) in enumerate(["<C", ">C", "<F", ">F"]):
        stored = values.astype(byte_order + code, order=layout)
        assert_reads_as(read, npy(stored, (version % 3 + 1, 0)), values.astype(float))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["f4", "f8"]).flatmap(
    lambda code: arrays(code, array_shapes(min_dims=2, max_dims=2, max_side=6))))
def test_our_own_text_reads_back_to_the_same_bits(read, array):
    dtype = f"f{8 * array.itemsize}"
    for syntax in ("csv", "json"):
        text = read(npy(array), array.shape, format=syntax).ok().body
        back = read(text, array.shape, dtype=dtype).array()
        np.testing.assert_array_equal(back, array)
        assert (np.signbit(back) == np.signbit(array))[~np.isnan(array)].all()


@pytest.mark.parametrize("kind, bits", [(np.float32, np.uint32), (np.float64, np.uint64)])
def test_other_parsers_read_every_digit_back(read, kind, bits):
    limits = np.finfo(kind)
    anything = np.random.default_rng(2).integers(0, np.iinfo(bits).max, 50000, bits).view(kind)
    edges = np.concatenate([np.ldexp(1.0, np.arange(limits.minexp - limits.nmant, limits.maxexp)),
                            10.0 ** np.arange(-38, 39), [limits.max]]).astype(kind)
    values = np.concatenate([anything[np.isfinite(anything)], edges, np.nextafter(edges, kind(0))])
    csv = read(npy(values), values.shape, format="csv").ok().body
    np.testing.assert_array_equal(np.loadtxt(io.BytesIO(csv), kind), values)
    document = read(npy(values), values.shape, format="json").ok().json()
    np.testing.assert_array_equal(np.array(document, float).astype(kind), values)


def test_text_has_no_needless_digits(read):
    row = [[0.1, -1200.25, 5, 100000, 0.0001, 1e-5, 1e22, NAN]]
    for kind in (np.float32, np.float64):
        text = read(npy(np.array(row, kind)), (1, 8), format="csv").ok().body
        assert text == b"0.1,-1200.25,5,100000,0.0001,1e-05,1e+22,NaN\n"


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_text_has_the_shortest_digits(read, kind):
    values = np.concatenate([np.arange(1, 5000) / 1000, 10.0 ** np.arange(-30, 30),
                             np.random.default_rng(3).lognormal(0, 9, 5000)]).astype(kind)
    lines = read(npy(values), values.shape, format="csv").ok().body.decode().split()
    assert [Decimal(line) for line in lines] == [Decimal(str(value)) for value in values]
