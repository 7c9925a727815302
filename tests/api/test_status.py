"""The OpenAPI document, which every route's replies must fit; metrics, devices and palettes."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, DEVICES, ROOT, wait_until
from wire import ENDLESS, SMALL, metrics

pytestmark = pytest.mark.threads

jsonschema = pytest.importorskip("jsonschema")
Validator = jsonschema.Draft202012Validator

ORDINARY_HEADERS = {"Date", "Connection", "Content-Type", "Content-Length", "Transfer-Encoding",
                    "Cache-Control", "X-Content-Type-Options", "Content-Security-Policy"}
TINY = {"width": 16, "height": 16, "iterations": 50}
PAIR = {"a": "random:2x2", "b": "random:2x2"}
EXAMPLES = {
    "render": TINY,
    "distance": PAIR,
    "matmul": PAIR,
    "saxpy": PAIR | {"alpha": 2},
    "movie": TINY | {"seconds": 1, "fps": 2},
    "minibrot": {"re": "-1.75", "span": "0.1"},
    "point": {"re": "0.3", "im": "0.6"},
    "location": {"re": "-1", "zoom": "4"},
    "resolve": {"re": "-1", "zoom": "4"},
    "orbit": {"re": "0", "im": "1", "span": "1e-30"},
}


@pytest.fixture(scope="module")
def document(daemon):
    return daemon.get("/v1/openapi.json").ok().json()


def schemas_in(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if key == "schema":
            yield value
        elif isinstance(value, (dict, list)):
            yield from schemas_in(value)


def test_the_document_is_valid(document):
    """Debian has the schema of 3.0. 3.1 differs from it, here, in using plain JSON Schema."""
    official = Path("/usr/share/openapi-specification/schemas/v3.0/schema.json")
    if not official.exists():
        pytest.skip("openapi-specification is not installed")
    outline = json.loads(official.read_text())
    outline["definitions"]["Schema"] = {"not": {"required": ["$ref"]}}
    assert document["openapi"] == "3.1.0"
    jsonschema.Draft4Validator(outline).validate(document | {"openapi": "3.0.3"})

    for schema in map(json.loads, set(map(json.dumps, schemas_in(document)))):
        Validator.check_schema(schema)
        if "default" in schema:
            Validator(schema).validate(schema["default"])
    names = [each["operationId"] for path in document["paths"].values() for each in path.values()]
    assert len(names) == len(set(names))


def closed(schema):
    """The same schema, but refusing members that it does not describe."""
    if isinstance(schema, list):
        return list(map(closed, schema))
    if not isinstance(schema, dict):
        return schema
    default = {"additionalProperties": False} if schema.get("type") == "object" else {}
    return default | {k: closed(v) for k, v in schema.items()}


def test_every_json_reply_has_a_schema(document):
    for path, methods in document["paths"].items():
        for response in (each for m in methods.values() for each in m["responses"].values()):
            for content_type, content in response.get("content", {}).items():
                assert "schema" in content or not content_type.endswith("json"), path


class Contract:
    """Makes requests, and holds each request and reply to the document."""

    def __init__(self, daemon, document):
        self.daemon, self.document = daemon, document
        self.untried = {(method, path) for path, methods in document["paths"].items()
                        for method in methods}

    def validate(self, value, schema):
        Validator(closed(schema | {"components": self.document["components"]})).validate(value)

    def call(self, status, method, path, params=None, headers=None, **parts):
        operation = self.document["paths"][path][method]
        declared = {each["name"] for each in operation["parameters"]}
        assert declared >= {*(params or ()), *(headers or ()), *parts}
        if method == "post" and params:
            content = operation["requestBody"]["content"]
            self.validate(params, content["application/json"]["schema"])
            reply = self.daemon.post_json(path, params)
        else:
            reply = self.daemon.request(method.upper(), path.format(**parts), headers=headers,
                                        **(params or {}))
        assert reply.status == status, reply.body
        responses = operation["responses"]
        response = responses.get(str(status)) or responses[f"{status // 100}XX"]
        self.check_body(reply, response)
        assert set(reply.headers) - ORDINARY_HEADERS <= set(response["headers"]), path
        if status < 300:
            self.untried.discard((method, path))
        return reply

    def check_body(self, reply, response):
        if "content" not in response:
            assert not reply.body
            return
        content_type = reply.headers.get_content_type()
        content = response["content"]
        described = content[content_type if content_type in content else "*/*"]
        if "schema" in described:
            self.validate(reply.json(), described["schema"])


def test_every_route_keeps_to_the_document(daemon, document):
    contract = Contract(daemon, document)
    call = contract.call
    for path in ["/", "/healthz", "/readyz", "/metrics", "/v1/openapi.json", "/v1/devices",
                 "/v1/palettes", "/v1/formulas"]:
        call(200, "get", path)
    call(200, "get", "/{file}", file="index.html")

    tiles = "/v1/tiles/{z}/{x}/{y}.png"
    tag = call(200, "get", tiles, {"palette": "hue"}, z=0, x=0, y=0).headers["ETag"]
    call(304, "get", tiles, {"palette": "hue"}, {"If-None-Match": tag}, z=0, x=0, y=0)
    call(200, "get", "/v1/tiles/{z}/{x}/{y}@2x.png", z=1, x=0, y=1)
    call(404, "get", tiles, z=0, x=1, y=0)

    for name, params in EXAMPLES.items():
        for method in document["paths"].get(f"/v1/{name}", ()):
            call(200, method, f"/v1/{name}", params)
        if f"/v1/jobs/{name}" in document["paths"]:
            done = call(202, "post", f"/v1/jobs/{name}", params).json()["id"]
            call(200, "get", "/v1/jobs/{id}/result", {"wait": 50}, id=done)
    call(400, "get", "/v1/render", {"width": 0})
    call(206, "get", "/v1/jobs/{id}/result", headers={"Range": "bytes=1-2"}, id=done)

    for status, header, value in [(304, "If-None-Match", "*"), (412, "If-Match", '"other"'),
                                  (416, "Range", f"bytes={2 ** 40}-")]:
        call(status, "get", "/v1/jobs/{id}/result", headers={header: value}, id=done)

    live = daemon.post(f"/v1/jobs/render?{ENDLESS}").json()["id"]
    call(409, "delete", "/v1/jobs/{id}", id=live)
    call(200, "get", "/v1/jobs", {"limit": 2})
    call(200, "post", "/v1/jobs/{id}/cancel", id=live)
    call(200, "get", "/v1/jobs/{id}", {"wait": 50}, id=live)
    call(200, "get", "/v1/jobs/{id}/params", id=live)
    call(410, "get", "/v1/jobs/{id}/result", id=live)
    call(204, "delete", "/v1/jobs/{id}", id=live)
    call(404, "get", "/v1/jobs/{id}", id=live)

    matrix = "/v1/matrices/{name}"
    for status in 201, 200:
        call(status, "put", matrix, {"a": "random:2x2"}, name="contract")
    call(200, "get", "/v1/matrices")
    call(200, "get", matrix, name="contract")
    call(204, "delete", matrix, name="contract")
    call(404, "get", matrix, name="contract")
    assert contract.untried == set()


@pytest.mark.parametrize("name, params, header", [
    ("distance", {"a": [[0, 0], [3, 4], [6, 8]], "k": 2}, "Server-Timing"),
    ("distance", {"a": [[0, 0], [3, 4], [6, 8]], "condensed": True}, "Server-Timing"),
    ("distance", {"a": [[1, 1], [3, 4]], "metric": "correlation"}, "Server-Timing"),
    ("matmul", {"a": [1, 2], "b": [3, 4]}, "Server-Timing"),
    ("saxpy", {"a": [1, 2], "b": [3, 4]}, "Content-Disposition"),
    ("render", {"width": 16, "height": 16}, "Mandeld-Probe"),
    ("location", {"re": -1, "width": 9, "samples": 2, "iterations": 99}, "Server-Timing"),
    ("location", {"re": -1, "shading": "relief", "format": "f3"}, "Mandeld-Ignored"),
])
def test_other_shapes_of_result_keep_to_it(daemon, document, name, params, header):
    assert Contract(daemon, document).call(200, "post", f"/v1/{name}", params).headers[header]


def test_metrics_count_what_happened(start_daemon):
    server = start_daemon()
    for query in [SMALL, SMALL, "width=0"]:
        server.get(f"/v1/render?{query}")
    server.get(server.post(f"/v1/jobs/render?{SMALL}").headers["Location"], wait=50)
    route = 'route="/v1/render"'
    wait_until(lambda: metrics(server).get(f"http_request_duration_seconds_count{{{route}}}") == 3)

    found = metrics(server)
    assert found[f'http_requests_total{{{route},code="200"}}'] == 2
    assert found[f'http_requests_total{{{route},code="400"}}'] == 1
    assert found['jobs{state="done"}'] == 1 and found["disk_bytes"] > 0
    devices = server.get("/v1/devices").json()["devices"]
    assert [device["id"] for device in devices] == DEVICES.split(",")
    assert all(2 <= device["f64_ratio"] <= 64 for device in devices)
    tiles = [value for name, value in found.items() if name.startswith("device_tiles_total")]
    assert tiles == [device["tiles"] for device in devices] and sum(tiles) >= 3


def test_metrics_show_the_orbit_cache(start_daemon):
    server = start_daemon()
    for _ in range(2):
        server.get("/v1/render", re=0, im=1, span="1e-30", cycle=10, **TINY).ok()
    found = metrics(server)
    assert found["orbit_cache_misses_total"] == found["orbit_cache_orbits"] == 1
    assert found["orbit_cache_hits_total"] > 0 and found["orbit_cache_bytes"] > 0


def test_metrics_are_clean_and_in_the_manual(daemon):
    daemon.get("/nowhere")
    text = daemon.get("/metrics").body.decode()
    manual = (ROOT / "docs/http.md").read_text()
    names = [line.split()[2] for line in text.splitlines() if line.startswith("# TYPE")]
    assert [name for name in names if f"`{name.removeprefix('mandeld_')}`" not in manual] == []

    promtool = shutil.which("promtool", path=f"{os.environ['PATH']}:{BUILD}")
    if not promtool:
        pytest.skip("promtool is not installed")
    done = subprocess.run([promtool, "check", "metrics"], input=text, capture_output=True,
                          text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_each_palette_is_its_colours(daemon):
    palettes = daemon.get("/v1/palettes").json()["palettes"]

    def draw(palette):
        return daemon.get("/v1/render", palette=palette, **TINY).pixels().tobytes()

    pictures = [draw(each["name"]) for each in palettes]
    assert pictures == [draw(",".join(each["colors"])) for each in palettes]
    assert len(set(pictures)) == len(palettes) >= 8
