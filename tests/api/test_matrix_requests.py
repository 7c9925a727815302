"""What the matrix operations share: inputs, types, formats and limits; and the device tests."""

import json
import re

import numpy as np
import pytest

from harness import DEVICES, FAULTY_PROGRAM, array_of, operate, run
from matrices import CRAMPED_DEVICES, ask, assert_same, normal, npy
from sanitizers import SANITIZED

F32 = np.float32([[1, 2], [4, 6]])


def drawn(daemon, name, **params):
    return ask(daemon, "saxpy", alpha=0, a=name, b=name, **params).array()


def test_random_values_are_splitmix64(daemon):
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert_same(drawn(daemon, "random:1x3:1234567"),
                np.float32([[(bits >> 40) / 2**24 for bits in published]]))


def test_random_values_are_uniform_and_the_same_everywhere(daemon):
    values = drawn(daemon, "random:400x300")
    assert 0 <= values.min() and values.max() < 1
    np.testing.assert_allclose(np.histogram(values, 10, (0, 1))[0], 12000, rtol=0.04)
    assert_same(drawn(daemon, "random:400x300:0", dtype="f64"), values.astype(float))
    assert_same(array_of(operate("saxpy", alpha=0, a="random:400x300:5", b="random:400x300",
                                 devices="cpu,cpu")), values)


@pytest.mark.parametrize("name", [
    "random:", "random:3", "random:3x", "random:0x3", "random:-3x3", "random:3x3:", "random:3x3x3",
    "random:3x3:1:2", "random:3x3:99999999999999999999", "points.csv", ""])
def test_text_that_is_no_matrix(daemon, name):
    assert "random:ROWSxCOLS" in ask(daemon, "distance", a=name).problem(400)


@pytest.mark.parametrize("params, dtype", [
    ({"a": F32}, np.float32),
    ({"a": F32, "b": "random:2x2"}, np.float32),
    ({"a": F32, "dtype": "f64"}, np.float64),
    ({"a": F32, "b": F32.astype(float)}, np.float64),
    ({"a": F32.astype(np.int16)}, np.float64),
    ({"a": b"1,2\n4,6\n", "b": "random:2x2"}, np.float64),
    ({"a": b"1,2\n4,6\n", "dtype": "f32"}, np.float32),
    ({"a": "[[1,2],[4,6]]"}, np.float64),
])
def test_dtype(daemon, params, dtype):
    assert ask(daemon, "distance", **params).array().dtype == dtype


def test_a_json_request_is_answered_in_json(daemon):
    for operation, document, answer in [
        ("distance", {"a": [[0, 0], [3, 4]]}, [[0, 5], [5, 0]]),
        ("distance", {"a": [0, 2, None], "condensed": True}, [2, None, None]),
        ("matmul", {"a": [[1, 2]], "b": [[3], [4]]}, [[11]]),
        ("matmul", {"a": [1, 2], "b": [3, 4]}, 11),
        ("matmul", {"a": [1, 2], "b": [[3, 0], [4, 1]]}, [11, 2]),
        ("saxpy", {"alpha": 2, "a": [1, 1], "b": [2, 2]}, [4, 4]),
    ]:
        reply = daemon.post_json(f"/v1/{operation}", document).ok()
        assert reply.headers["Content-Type"].startswith("application/json")
        assert reply.json() == answer


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_text_keeps_every_digit(daemon, dtype):
    a = normal(1, 300, 4, dtype=dtype)
    expected = ask(daemon, "distance", a=a).array()
    assert_same(np.array(ask(daemon, "distance", a=a, format="json").json(), dtype), expected)
    lines = ask(daemon, "distance", a=a, format="csv").body.splitlines()
    assert_same(np.loadtxt(lines, dtype, delimiter=","), expected)


def test_files_as_people_save_them(daemon):
    a = normal(2, 5, 3)
    text = "\ufeff" + "".join(",".join(map(repr, row)) + "\r\n" for row in a.tolist())
    expected = ask(daemon, "distance", a=a).array()
    for file in text.encode(), npy(np.asfortranarray(a)), npy(a.astype(">f8")):
        assert_same(daemon.post("/v1/distance", file).array(), expected)
    assert "object" in ask(daemon, "distance", a=a.astype(object)).problem(400)


def test_a_table_that_curl_has_flattened(daemon):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert "--data-binary" in daemon.post("/v1/distance", b"1,23,4", headers=form).problem(400)


def test_columns(daemon):
    table = b"name,x,y\nann,0,0\nbob,3,4\ncy,NA,1\n"
    assert "line 2" in ask(daemon, "distance", a=table).problem(400)
    assert_same(ask(daemon, "distance", a=table, b=np.zeros((1, 2)), columns="x,2").array(),
                np.array([[0], [5], [np.nan]]))
    assert "delimited text" in ask(daemon, "distance", a=F32, columns="0").problem(400)


@pytest.mark.threads
def test_uploads_arrive_whole_in_memory_that_a_device_lends(start_daemon):
    daemon = start_daemon(devices=CRAMPED_DEVICES[0], program=FAULTY_PROGRAM)
    for seed in range(6):  # the first ones find none at hand
        a, b = normal(seed, 300, 200 + seed), normal(seed + 9, 300, 200 + seed)
        a.view(np.uint8)[:, 8 * seed:][:, :5] = list(b"\r\n--5")  # almost a delimiter
        assert_same(ask(daemon, "saxpy", a=a, b=b).array(), a + b)


def test_limits(start_daemon):
    daemon = start_daemon(max_upload="1M", max_result="100K")
    for route in "/v1/distance", "/v1/jobs/distance":
        assert "max-upload" in daemon.post(route, a="random:1000x1000").problem(422)
        assert "max-upload" in daemon.post(route, a=f"random:{2**63}x{2**63}").problem(422)
        assert "max-result" in daemon.post(route, a="random:200x2").problem(422)
        assert "max-result" in daemon.post(route, a="random:300x2", format="csv").problem(422)
    assert "max-result" in ask(daemon, "distance", a="random:128x2", format="csv").problem(422)
    assert "max-result" in ask(daemon, "matmul", a=np.ones((2**29, 0)),
                               b=np.ones((0, 2**29))).problem(422)
    assert ask(daemon, "distance", a="random:200x2", k=3).array().shape == (200, 3)


def test_the_extension_sets_the_format(tmp_path):
    (tmp_path / "a.csv").write_text("0,0\n3,4\n")
    for name, read in ("d.npy", np.load), ("d.json", lambda path: json.loads(path.read_text())):
        done = run("distance", "a=a.csv", "--devices", DEVICES, "-o", name, cwd=tmp_path)
        assert done.returncode == 0
        assert np.array(read(tmp_path / name)).tolist() == [[0, 5], [5, 0]]


def test_a_device_that_gets_saxpy_wrong_is_marked_failed():
    done = run("devices", "--devices", "wrong,cpu", program=FAULTY_PROGRAM)
    wrong, right = done.stdout.decode().splitlines()
    assert "failed" in wrong and "self test" in wrong and "ready" in right


@pytest.mark.plain
@pytest.mark.parametrize("millions, sizes", [(1, [1])] if SANITIZED else [(10, [1, 5, 10])])
def test_probe(millions, sizes):
    done = run("probe", "--devices", DEVICES, "--millions", millions)
    assert done.returncode == 0, done.stdout + done.stderr
    reports = done.stdout.decode().split("\n\n")
    assert [report.split()[0] for report in reports] == DEVICES.split(",")
    for report in reports:
        assert len(re.findall(r"(f32 FMA|f64 FMA|copy bandwidth) +\d", report)) == 3
        rows = np.array(re.findall(r"(\d+) million" + r" +([\d.]+) ms" * 3, report), float)
        assert rows[:, 0].tolist() == sizes and (rows > 0).all()


def test_probe_fails_if_a_device_does():
    done = run("probe", "--devices", "wrong,cpu", "--millions", 1, program=FAULTY_PROGRAM)
    assert done.returncode == 1 and b"1 of 2 devices failed" in done.stderr
