"""Routes, and the ways in which parameters and files arrive."""

import io
import json
import re

import numpy as np
import pytest
from hypothesis import given, settings, strategies

from harness import ROOT, operate, pixels_of
from wire import SMALL, Wire, await_log, head

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = {"Content-Type": "application/json"}
VIEW = {"re": "-0.5", "span": "2e+0", "width": "16", "height": "9", "flip": "true",
        "palette": "000000,ff8800"}
QUERY = "&".join(f"{name}={value}" for name, value in VIEW.items())


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def multipart(fields, disposition='form-data; name="{}"'):
    parts = [f"--B\r\nContent-Disposition: {disposition.format(name)}\r\n\r\n{value}\r\n"
             for name, value in fields.items()]
    return "".join(parts) + "--B--\r\n"


def labelled(content_type="multipart/form-data; boundary=B"):
    return {"Content-Type": content_type}


@pytest.fixture(scope="module")
def picture():
    return pixels_of(operate("render", **VIEW))


@pytest.mark.parametrize("body, headers", [
    (QUERY, FORM),
    (QUERY + "\r\n", labelled("Application/X-WWW-Form-Urlencoded; charset=UTF-8")),
    (json.dumps(VIEW), JSON),
    (json.dumps(VIEW), FORM),
    ("\ufeff\n" + json.dumps(VIEW, indent=2), {}),
    ('{"re": -0.5, "span": 2e+0, "width": 16, "height": 9, "flip": true, "julia": null,'
     ' "palette": ["000000", "ff8800"]}', JSON),
    (multipart(VIEW), labelled()),
    (multipart(VIEW, "form-data; name={}"), labelled()),
    (multipart(VIEW, 'form-data; filename="; name=x"; name="{}"'), labelled()),
    (f"preamble\r\n{multipart(VIEW)}epilogue", labelled('multipart/form-data; boundary="B"; a=b')),
])
def test_every_kind_of_body_means_the_same(daemon, picture, body, headers):
    assert np.array_equal(daemon.post("/v1/render", body.encode(), headers=headers).pixels(),
                          picture)


def test_a_query_alone_or_with_a_body(daemon, picture):
    first, rest = QUERY.split("&", 1)
    assert np.array_equal(daemon.get(f"/v1/render?{QUERY}").pixels(), picture)
    assert np.array_equal(daemon.post(f"/v1/render?{first}", rest, headers=FORM).pixels(), picture)


def test_a_json_number_keeps_its_digits(daemon):
    body = '{"re": -0.750000000000000000000000000003, "width": 1, "height": 1}'
    assert b"=-0.750000000000000000000000000003" in daemon.post("/v1/render", body).ok().body


@pytest.mark.parametrize("query, body, headers, cause", [
    ("widht=1", None, {}, "width"),
    ("Width=1", None, {}, "Width"),
    ("width=1&width=1", None, {}, "repeated"),
    ("width=1", "width=1", FORM, "repeated"),
    ("", "widht=1\r\n", FORM, "unknown parameter"),
    ("width", None, {}, "width must be"),
    ("width=1%002", None, {}, "NUL"),
    ("width=%ff%22", None, {}, "width must be"),
    ("", '{"width": 1, "width": 1}', JSON, "repeated"),
    ("", '{"heigth": 1}', JSON, "height"),
    ("", '{"width": {}}', JSON, "width must be"),
    ("", '{"re": "1\\u00002"}', JSON, "NUL"),
    ("", '{\n  "width": 1,\n  oops\n}', JSON, "line 3, column 3"),
    ("", '{"width": 1', JSON, "line 1"),
    ("", '{"width": 1} {}', JSON, "line 1"),
    ("", "7", JSON, "object"),
    ("", multipart({"spam": 1}), labelled(), "span"),
    ("", multipart({"width": 1})[:-8], labelled(), "closing boundary"),
    ("", multipart({"width": 1}, "form-data"), labelled(), "name"),
    ("", multipart({"width": 1}), labelled("multipart/form-data"), "boundary"),
    ("", "x", {"Content-Encoding": "gzip"}, "Content-Encoding"),
])
def test_bad_input_is_named(daemon, query, body, headers, cause):
    assert cause in daemon.post(f"/v1/render?{query}", body, headers=headers).problem(400)


def test_a_file_is_never_a_path(daemon, tmp_path):
    (tmp_path / "a.csv").write_text("1,2\n")
    daemon.get("/v1/distance", a=tmp_path / "a.csv").problem(400)
    daemon.post_json("/v1/distance", {"a": str(tmp_path / "a.csv")}).problem(400)


@pytest.mark.parametrize("body", [b"0,0\n3,4\n", b"[[0,0],[3,4]]", npy([[0, 0], [3, 4]]),
                                  b"sep=;\r\n0;0\r\n3;4\r\n", b"x=east,y=north\n0,0\n3,4"])
@pytest.mark.parametrize("headers", [{}, FORM, labelled("text/csv")])
def test_a_bare_body_is_the_file(daemon, body, headers):
    assert daemon.post("/v1/distance", body, headers=headers).array().tolist() == [[0, 5], [5, 0]]


def test_lines_of_text_in_a_field_are_the_file(daemon):
    for body, headers in [("a=0,0%0A3,4", FORM), ("a=0,0\n3,4", FORM),
                          (multipart({"a": "0,0\n3,4"}), labelled())]:
        assert daemon.post("/v1/distance", body, headers=headers).array()[0].tolist() == [0, 5]


def test_json_may_hold_what_python_writes(daemon):
    values = [[np.nan, 1], [np.inf, -np.inf]]
    reply = daemon.post_json("/v1/saxpy", {"b": "[0, 0]", "a": values, "format": "npy"})
    np.testing.assert_array_equal(reply.array(), values)
    assert "line 1" in daemon.post_json("/v1/render", {"span": np.nan}).problem(400)


def test_json_is_answered_in_json(daemon):
    for document in [{"a": [[0, 0], [3, 4]]}, [[0, 0], [3, 4]]]:
        assert daemon.post_json("/v1/distance", document).json() == [[0, 5], [5, 0]]


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(strategies.lists(strategies.sampled_from([b"\r", b"\n", b"\r\n-", b"\r\n--Bo", b"--Bou"]),
                        min_size=1), strategies.integers(1, 12))
def test_a_file_survives_near_boundaries_however_it_is_cut(daemon, pieces, chunk):
    values = np.frombuffer(b"".join(pieces), np.uint8)
    body = b"".join(b"--Bou\r\nContent-Disposition: form-data; name=" + name + b"\r\n\r\n" +
                    npy(values) + b"\r\n" for name in [b"a", b"b"]) + b"--Bou--"
    if b"\r\n--Bou" not in values.tobytes():
        chunks = (body[at:at + chunk] for at in range(0, len(body), chunk))
        reply = daemon.post("/v1/saxpy?alpha=2", chunks,
                            headers=labelled("multipart/form-data; boundary=Bou"))
        assert np.array_equal(reply.array(), 3.0 * values)


def test_an_upload_larger_than_memory_goes_through_the_disk(start_daemon):
    server = start_daemon(max_memory="32M")
    rows = np.random.default_rng(1).integers(0, 9, (10000, 1000)).astype(np.float32)
    reply = server.post_files("/v1/distance", {"a": npy(rows), "b": npy(0 * rows[:1])},
                              metric="cityblock")
    assert np.array_equal(reply.array()[:, 0], rows.sum(axis=1))
    assert not list((server.folder / "state").glob("upload*"))


def test_expect_continue(daemon):
    with Wire(daemon, head("POST", "/v1/distance", "Expect: 100-continue",
                           "Content-Length: 4")) as wire:
        assert wire.socket.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        wire.send(b"1\n3\n")
        assert wire.reply().array().tolist() == [[0, 2], [2, 0]]


def test_a_connection_outlives_errors_and_head(daemon):
    connection = daemon.connect()
    for method, path, status in [("GET", "/nowhere", 404), ("GET", "/v1/render?width=0", 400),
                                 ("HEAD", f"/v1/render?{SMALL}", 200), ("PUT", "/healthz", 405),
                                 ("GET", f"/v1/render?{SMALL}", 200)]:
        connection.request(method, path)
        response = connection.getresponse()
        assert (response.status, response.will_close) == (status, False)
        assert bool(response.read()) == (method != "HEAD")
    connection.close()


@pytest.mark.parametrize("method, path, allowed", [
    ("DELETE", "/v1/render", "GET, HEAD, POST, OPTIONS"),
    ("GET", "/v1/jobs/render", "POST, OPTIONS"),
    ("POST", "/", "GET, HEAD, OPTIONS"),
])
def test_a_wrong_method(daemon, method, path, allowed):
    reply = daemon.request(method, path)
    assert allowed in reply.problem(405) and reply.headers["Allow"] == allowed


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("path", ["/v1/nothing", "/v1/jobs/nothing", "/v1/render/", "/../Makefile",
                                  "/%2e%2e/Makefile", "/v1/tiles/0/0/0.jpg"])
def test_no_such_route(daemon, method, path):
    daemon.request(method, path).problem(404)


def test_the_viewers_files_come_with_a_strict_policy(daemon):
    web = ROOT / "web"
    files = [path for path in web.rglob("*") if path.suffix in (".html", ".css", ".js", ".svg")]
    for path, file in [("", web / "index.html"), *((f.relative_to(web), f) for f in files)]:
        reply = daemon.get(f"/{path}?from=a-link").ok()
        assert reply.body == file.read_bytes()
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'self'" in policy and "unsafe" not in policy
        assert reply.headers["X-Content-Type-Options"] == "nosniff"


def test_a_result_says_how_it_was_made(daemon):
    reply = daemon.get(f"/v1/render?{SMALL}").ok()
    assert reply.headers["Content-Type"] == "image/png"
    assert int(reply.headers["Content-Length"]) == len(reply.body)
    assert "iterations=50" in reply.headers["Mandeld-Render"]
    assert re.fullmatch(r"(\w+;dur=[\d.]+, )+total;dur=[\d.]+", reply.headers["Server-Timing"])


def test_a_tile_can_be_cached(daemon):
    path = "/v1/tiles/2/1/1.png"
    tile = daemon.get(path)
    assert tile.pixels().shape == (256, 256, 3) and "max-age=" in tile.headers["Cache-Control"]
    known = {"If-None-Match": f'"other", {tile.headers["ETag"]}'}
    again = daemon.get(path, headers=known)
    assert (again.status, again.body, again.headers["ETag"]) == (304, b"", tile.headers["ETag"])
    for other in [f"{path}?palette=hue", "/v1/tiles/2/1/2.png"]:
        assert daemon.get(other, headers=known).status == 200


@pytest.mark.parametrize("tile", ["0/1/0", "2/0/4", "2/-1/0", f"9/{10 ** 40}/0"])
def test_a_tile_off_the_map_is_not_cached(daemon, tile):
    reply = daemon.get(f"/v1/tiles/{tile}.png")
    reply.problem(404)
    assert "ETag" not in reply.headers and "Cache-Control" not in reply.headers


def test_each_request_is_one_line_with_a_journal_priority(start_daemon):
    server = start_daemon(env={"JOURNAL_STREAM": "1:1"})
    server.get(f"/v1/render?{SMALL}").ok()
    assert re.fullmatch(r"<6>127.0.0.1 GET /v1/render 200 [\d.]+ ms", await_log(server, " 200 "))
    server.get("/v1/render", width="1\n<0>forged").problem(400)
    assert "width must be" in await_log(server, " 400 ")
    assert server.log().count(" GET ") == 2 and "\n<0>" not in server.log()


@pytest.mark.parametrize("typed, meant", [
    ("widht", "width"), ("Height", "height"), ("iter", "iterations"), ("pallete", "palette"),
    ("colouring", "coloring"), ("max_iterations", "iterations"), ("RE", "re"), ("zom", "zoom"),
    ("power", None), ("x", None), ("probe", None), ("scale", None), ("", None), ("z" * 99, None),
])
def test_only_a_near_miss_gets_a_suggestion(daemon, typed, meant):
    detail = daemon.get(f"/v1/render?{typed}=2").problem(400)
    assert f"did you mean '{meant}'?" in detail if meant else "did you mean" not in detail
