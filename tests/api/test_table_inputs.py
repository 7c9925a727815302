"""Two inputs that are read apart, what is said of them, and stored tables beside uploaded ones."""

import os
import subprocess

import numpy as np
import pytest

from harness import PROGRAM, run
from jobs import result_of
from matrices import ask, assert_same, npy

PEOPLE = b"age,height,weight\n30,170,60\n40,180,80\n"


def put(daemon, name, content, **params):
    return daemon.request("PUT", f"/v1/matrices/{name}", content, **params).ok()


def test_a_parameter_for_one_input(daemon):
    tables = {"a": b"0,1\n0.5,1.5\n", "b": b"3.5,5.5\n0.5,1.5\n"}
    assert "a.header=on" in ask(daemon, "distance", **tables).problem(400)
    for params in {"a.header": "on"}, {"header": "on", "b.header": "auto"}:
        assert ask(daemon, "distance", **tables, **params).array().tolist() == [[5, 0]]
    found = ask(daemon, "distance", a=np.array([[9, 4, 3]]), b=b"x:y\n0:0\n",
                **{"a.columns": "2,1", "b.separator": ":"})
    assert found.array().tolist() == [[5]]


def test_the_reply_says_what_was_read(daemon):
    table = b"Survey\n\nx,y,z\n1,2,3\n# 4,5,6\n7,8,9\n,,\n"
    said = "a;rows=2;columns=2;header=3;skipped=4"
    reply = ask(daemon, "distance", a=table, b=b"1,2\n", **{"a.columns": "x,y"})
    assert reply.headers["Mandeld-Read"] == said + ", b;rows=1;columns=2;header=0;skipped=0"
    job = daemon.post("/v1/jobs/distance", table, columns="x,y").headers["Location"]
    assert result_of(daemon, job).headers["Mandeld-Read"] == said
    stored = put(daemon, "survey", table, columns="y,x")
    assert stored.headers["Mandeld-Read"] == said and stored.json()["columns"] == ["y", "x"]
    assert stored.json() in daemon.get("/v1/matrices").json()["matrices"]
    assert "Mandeld-Read" not in ask(daemon, "distance", a=np.ones((2, 2))).ok().headers


def test_a_command_says_so_only_on_a_terminal(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,2\n")
    words = ["saxpy", f"a={tmp_path}/a.csv", "b=5", "format=csv", "--devices=cpu", "-o", "-"]
    done = run(*words)
    assert (done.stdout, done.stderr) == (b"6,7\n", b"")
    ours, theirs = os.openpty()
    subprocess.run([PROGRAM, *words], stdout=subprocess.PIPE, stderr=theirs, check=True)
    os.close(theirs)
    assert b"read: a;rows=1;columns=2;header=1" in os.read(ours, 4096)
    os.close(ours)


@pytest.mark.parametrize("table, query, params, status", [
    (PEOPLE, b"name,height,age\nAda,160,20\n", {"columns": "age,height"}, 200),
    (PEOPLE, b"p,q,r\n1,2,3\n", {"columns": "1-"}, 200),
    (PEOPLE, b"height,age,size\n1,2,3\n", {"columns": "0-"}, 200),
    (PEOPLE, npy([[1, 2]]), {"columns": "2,0"}, 200),
    (PEOPLE, b"1,2\n", {"b.columns": "weight,age"}, 200),
    (b"height,weight\n170,60\n", b"name,age,height\nAda,20,160\n", {"columns": "age,height"}, 400),
    (b"height,weight\n170,60\n", b"name,age,height\nAda,20,160\n", {"columns": "1,2"}, 400),
    (b"16777217,1.5\n", b"0,0\n", {"dtype": "f32"}, 400),
    (b"16777217.0,1.5\n", b"0,0\n", {"dtype": "float32"}, 200),
    (b"1,16777217\n", b"0,0\n", {"columns": "0", "dtype": "f32"}, 200),
    (b"1,16777217\n", b"0,0\n", {"columns": "1", "dtype": "f32"}, 400),
    (b"1,16777217\n", b"0,0\n", {"columns": "0-", "dtype": "f32"}, 400),
    (b"x,y,z\n0.1,1e300,7\n", b"0,0\n", {"b.columns": "z,x", "dtype": "f32"}, 200),
    (b"x,y,z\n0.1,1e300,7\n", b"0,0\n", {"b.columns": "z,y", "dtype": "f32"}, 400),
    (b"[[1, 16777217]]", b"0\n", {"b.columns": "0", "dtype": "f32"}, 200),
    (npy([[1, 16777217]]), b"0\n", {"b.columns": "0", "dtype": "f32"}, 200),
    (npy([[1, 16777217]]), b"0\n", {"b.columns": "1", "dtype": "f32"}, 400),
])
def test_a_stored_table_gives_what_its_upload_gives(daemon, table, query, params, status):
    put(daemon, "table", table)
    uploaded, stored = (ask(daemon, "distance", a=query, b=b, **params)
                        for b in (table, "stored:table"))
    assert uploaded.status == stored.status == status
    assert status != 200 or uploaded.body == stored.body


def test_numbers_that_a_stored_table_has_had_are_not_applied_twice(daemon):
    table = b"name,x,y\nAda,1,2\n"
    put(daemon, "picked", table, columns="1-")
    assert ask(daemon, "distance", a=table, b="stored:picked", columns="1-").array() == 0
    put(daemon, "unnamed", b"1,2\n")
    reply = ask(daemon, "distance", a=b"1,2\n", b="stored:unnamed", columns="1,0")
    assert "a.columns" in reply.problem(400)


def test_only_one_input_names_longitude_first(daemon):
    put(daemon, "paris", b"# lon,lat\n2.3522,48.8566\n")
    inputs = {"a": daemon.get("/v1/matrices/paris").body, "b": "stored:paris",
              "metric": "haversine"}
    assert "only one input" in ask(daemon, "distance", **inputs).problem(400)
    assert ask(daemon, "distance", **inputs, **{"a.columns": "1,0"}).array() == 0
    inputs["a"] = "[[48.8566, 2.3522]]"
    assert ask(daemon, "distance", **inputs, **{"a.columns": "0,1"}).array() == 0


@pytest.mark.parametrize("units", ["deg,deg", "degrees_east,degrees_north", "°,°"])
def test_the_advice_for_a_line_of_units_keeps_the_names(daemon, units):
    request = {"a": f"lon,lat\n{units}\n2.3522,48.8566\n13.405,52.52\n".encode(),
               "metric": "haversine", "condensed": "on"}
    assert "Say header=units" in ask(daemon, "distance", **request).problem(400)
    reply = ask(daemon, "distance", **request, header="units")
    assert reply.array() == pytest.approx([877.5], abs=0.1)
    assert reply.headers["Mandeld-Read"] == "a;rows=2;columns=2;header=1;skipped=1"


def test_a_vector_as_long_as_the_rows_is_one_point(daemon):
    points = "[[0, 0], [3, 4], [6, 8]]"
    assert ask(daemon, "distance", a="[3, 4]", b=points, k=1).array().tolist() == [[(1, 0)]]
    assert ask(daemon, "distance", a=points, b="[3, 4]").array().tolist() == [[5], [0], [5]]
    for metric in "cosine", "correlation":
        reply = ask(daemon, "distance", a="[1, 0, 1]", b="[1, 1, 0]", metric=metric)
        assert "as a row" in reply.problem(400)


@pytest.mark.parametrize("part, value", [("5", 5), (b"5\n", 5), ("[5]", 5), ("[[5]]", 5),
                                         (b"5,6\n", np.array([5, 6]))])
def test_saxpy_repeats_a_number_or_a_row(daemon, part, value):
    whole = np.arange(6.0).reshape(3, 2)
    assert_same(ask(daemon, "saxpy", a=whole, b=part, alpha=2).array(), 2 * whole + value)
    assert_same(ask(daemon, "saxpy", a=part, b=whole, alpha=2).array(), 2 * value + whole)
