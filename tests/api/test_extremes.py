"""Whole small operations, with extreme values in every numeric parameter and key.

The parameters come from the OpenAPI document, so a new one is tried without being named here.
TEST_EXTREMES says about how many requests each operation gets."""

import io
import json
import os
import random
import re
import sys

import pytest
from PIL import Image

from harness import Daemon

REQUESTS = int(os.environ.get("TEST_EXTREMES", 100))
SIZES = [5e-324, 1e-308, 1e-162, 1e-100, 1e-39, 1e-17, 1e-6, 0.5, 1, 1 + 2 ** -52, 2, 360, 1e6,
         2 ** 32, 1e15, 2 ** 53 + 1, 2 ** 64 - 1, 4e38, 1e100, 1e155, sys.float_info.max]
EXTREMES = [0, *SIZES, *(-size for size in SIZES)]

# Text that holds numbers. # is any number, + a positive one, @ a coordinate and ~ a span.
TEMPLATES = {
    "re": "@", "im": "@", "span": "~", "zoom": "+", "from-span": "~", "bbox": "-~,-~,~,~",
    "anchor": "@,@", "julia": "@,@", "center": "@,@", "stretch": "+,#", "crop": "+,0,+,1",
    "quantiles": "0,+,+", "last-quantiles": "0,+,+", "waves": "h:#,s:#,b:#", "frames": "+",
    "a": "[[#,#],[#,#]]", "b": "[[#,#],[#,#]]",
}
KEY_FIELDS = {"re": "@", "im": "@", "span": "~", "rotate": "#", "offset": "#", "julia": "@,@"}
FORMULAS = ["mandelbrot", "burning-ship", "burning-ship,mandelbrot"]

PICTURE = {"width": 6, "height": 4}
MATRICES = {"a": "[[1,2],[3,4]]", "b": "[[5,6],[7,8]]"}
OPERATIONS = {
    "render": PICTURE,
    "movie": PICTURE | {"seconds": 1, "fps": 3, "span": 0.01},
    "tour": PICTURE | {"fps": 4},
    "tile": {"iterations": 9},
    "orbit": PICTURE | {"span": 1e-20},
    "location": PICTURE,
    "minibrot": PICTURE | {"re": -1.75, "span": 0.1},
    "point": {},
    "distance": MATRICES,
    "matmul": MATRICES,
    "saxpy": MATRICES,
}
SHARES = {"tour": 12, "tile": 1}  # in quarters of REQUESTS: a tile cannot be small


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """Whatever is not small is refused, or stopped."""
    daemon = Daemon(tmp_path_factory.mktemp("capped"), max_pixels=2 ** 16, max_iterations=1000,
                    max_digits=400, max_result="1M", max_seconds=0.25, max_memory="256M")
    yield daemon
    daemon.stop()


def filled(template, chance, sizes):
    """Coordinates and spans take the nearest size that they allow."""
    def number(mark):
        size = chance.choice(sizes)
        size = min(size, 1e100) if mark[0] in "@~" else size
        size = "1e-350" if mark[0] == "~" and size == SIZES[0] else size
        return f"{chance.choice(['', '-']) if mark[0] in '#@' else ''}{size}"
    return re.sub("[#+@~]", number, template)


def extreme_of(name, schema, chance, sizes):
    """A value that the parameter allows by itself, where the schema tells; or None."""
    schema = schema.get("anyOf", schema.get("oneOf", [schema]))[0]
    if name in TEMPLATES:
        return filled(TEMPLATES[name], chance, sizes)
    if name == "formula":
        return chance.choice(FORMULAS)
    if schema.get("type") == "boolean":
        return chance.choice(["on", "off"])
    if "enum" in schema:
        return chance.choice([word for word in schema["enum"] if word not in ("mp4", "mov")])
    if schema.get("type") in ("number", "integer"):
        bounds = [schema[bound] for bound in ("minimum", "maximum") if bound in schema]
        return chance.choice(bounds * 6 + [
            value for value in EXTREMES
            if schema.get("minimum", value) <= value <= schema.get("maximum", value) and
            (schema["type"] == "number" or value % 1 == 0)])


def extreme_keys(chance, sizes):
    times = sorted(chance.sample([5e-324, 1e-17, 0.5, 1, 1 + 2 ** -52, 2], chance.randint(1, 3)))
    fields = chance.sample(sorted(KEY_FIELDS), chance.randint(1, 3))
    return json.dumps([
        {"at": at} | {field: filled(KEY_FIELDS[field], chance, sizes) for field in fields}
        for at in [0, *times]])


def assert_has_no_nan(capped, reply):
    assert not re.search(r"\b(nan|inf)\b", " ".join(reply.headers.values()))
    if reply.headers["Content-Type"] == "image/png":
        query = Image.open(io.BytesIO(reply.body)).text["mandeld"]
        again = capped.get(f"/v1/render?{query}")
        assert again.status == 200 or "max-seconds" in again.problem(422), query


@pytest.mark.parametrize("name", OPERATIONS)
def test_extreme_numbers_get_a_result_or_a_refusal(capped, name):
    route = {"tour": "/v1/movie", "tile": "/v1/tiles/{z}/{x}/{y}.png"}.get(name, f"/v1/{name}")
    described = capped.get("/v1/openapi.json").json()["paths"][route]["get"]["parameters"]
    schemas = {each["name"]: each["schema"] for each in described if each.get("in") == "query"}
    chance, ran = random.Random(name), 0
    count = REQUESTS * SHARES.get(name, 4) // 4
    for _ in range(count):
        chosen = chance.sample(sorted(schemas), chance.randint(1, min(len(schemas), 6)))
        # Faults need extremes to meet, so a request has only two sizes, and one is at an end.
        sizes = [chance.choice([SIZES[0], SIZES[-1]]), chance.choice(SIZES)]
        values = {each: extreme_of(each, schemas[each], chance, sizes) for each in chosen}
        params = OPERATIONS[name] | {each: value for each, value in values.items()
                                     if value is not None}
        if name == "tour":
            params["keyframes"] = extreme_keys(chance, sizes)
        level = chance.choice([0, 1, 31, 64, 1100])
        path = route.format(z=level, x=chance.choice([0, 2 ** level - 1]), y=2 ** level // 2)
        try:
            reply = capped.get(path, **params)
            assert reply.status in (200, 400, 404, 422), reply.body
            if reply.status == 200:
                assert_has_no_nan(capped, reply)
            ran += reply.status == 200 or b"max-seconds" in reply.body
        except Exception as error:
            pytest.fail(f"{path} {params}: {error!r}\n{capped.log()[-2000:]}")
    assert ran > count / 10
