"""A small request of every kind, for tests that repeat them under stress."""

import numpy as np

from jobs import npy_of

PAGES = ["/", "/healthz", "/v1/openapi.json", "/v1/tiles/3/2/3.png",
         "/v1/minibrot?re=-1.76&span=0.1&palette=hue", "/v1/point?re=0.3&im=0.6"]
STATUS_PAGES = ["/metrics", "/readyz", "/v1/devices", "/v1/jobs"]


def operations():
    """Each is a path below /v1/ or /v1/jobs/, and a body."""
    numbers = np.random.default_rng(1)
    table = "".join(f"{x},{y}\n" for x, y in numbers.integers(0, 99, (60, 2))).encode()
    yield "render?width=320&height=180", None
    yield "render?width=200&height=150&format=npy&field=smooth&iterations=500", None
    yield "render?width=96&height=96&julia=-0.8,0.156&re=0&samples=2&iterations=200", None
    yield "render?width=64&height=48&re=0&im=1&span=1e-9&format=dat&iterations=200", None
    yield "render?width=64&height=48&compression=small&palette=000000,ff8800&cycle=9", None
    for depth in 30, 400:
        yield f"render?width=64&height=48&re=0&im=1&span=1e-{depth}&shading=relief", None
    yield "distance", npy_of(numbers.random((200, 16)))
    yield "distance?k=3&format=csv", table
    yield "saxpy?alpha=2&a=random:100x100:1&b=random:100x100:2", None
    # Whole numbers, because the last bits of a product can depend on how its rows were shared.
    yield "matmul?b=%5B%5B1,2%5D,%5B3,4%5D%5D", table
    yield "movie?width=64&height=36&span=1&seconds=1&fps=3&iterations=50&cycle=9", None


def content_of(reply):
    """A PNG's bytes depend on where its strips were cut; its pixels do not."""
    is_picture = reply.ok().headers["Content-Type"] == "image/png"
    return reply.pixels().tobytes() if is_picture else reply.body
