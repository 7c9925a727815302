"""The scenes of render, deep and movie that the release can draw, in turns with the release."""

import functools
import itertools

from common import PLACES
from deep import shifted
from render import FILAMENTS, HOME, INTERIOR, SEAHORSE

SLOWDOWN_ALLOWED = 1.03

SHALLOW = {
    "home, 1080p": HOME,
    "home, 1080p, iterations=auto": HOME | dict(iterations="auto"),
    "seahorse, 1080p": SEAHORSE,
    "home, 3840×2160": HOME | dict(width=3840, height=2160),
    "filaments, 6400×4800": FILAMENTS,
    "interior, f32": INTERIOR | dict(precision="f32"),
    "interior, f64": INTERIOR | dict(precision="f64"),
    "40,000×20,000": dict(width=40000, height=20000),
}
DEEP = ["kf-1e14", "kf-1e50", "kf-5e113", "flake", "kf-5e227", "kf-4e533", "kf-1e1086"]
WARM = {"": {}, ", iterations=auto": dict(iterations="auto"),
        ", shading=relief": dict(shading="relief")}


def compare(bench, clients, name, views, path="/v1/render"):
    """Each program is asked for the same views, one after another."""
    def fetch_next(client, remaining):
        client.fetch(path, **next(remaining))

    bench.compare(name, *(functools.partial(fetch_next, *each)
                          for each in zip(clients, itertools.tee(views))), SLOWDOWN_ALLOWED)


def compare_deep(bench, clients, name):
    view = PLACES[name] | dict(width=1920, height=1080)
    panned = shifted(view, "0.178") | dict(anchor=f"{view['re']},{view['im']}")
    for variant, params in WARM.items():
        for client in clients:
            client.fetch("/v1/render", **panned | params)
        compare(bench, clients, f"{name}, warm{variant}", itertools.repeat(panned | params))
    compare(bench, clients, f"{name}, cold", (shifted(view, f"{n}e-6") for n in itertools.count(1)))


def compare_movies(bench, clients):
    place = PLACES["kf-5e113"]
    zoom = {name: place[name] for name in ("re", "im", "span")} | dict(seconds=2)
    for limit in "auto", place["iterations"]:
        compare(bench, clients, f"60 frames from home to kf-5e113, iterations={limit}",
                itertools.repeat(zoom | dict(iterations=limit)), "/v1/movie")


def run(bench):
    with bench.beside_release(devices="cpu") as clients:
        small = dict(width=400, height=400, precision="f64")
        compare(bench, clients, "home, 1080p, on the CPU", itertools.repeat(HOME))
        compare(bench, clients, "interior, 400², on the CPU", itertools.repeat(INTERIOR | small))
    if not bench.on_gpu:
        return bench.skip("the other scenes", "they need a GPU")
    with bench.beside_release() as clients:
        for name, scene in SHALLOW.items():
            compare(bench, clients, name, itertools.repeat(scene))
        for name in DEEP:
            compare_deep(bench, clients, name)
        compare_movies(bench, clients)
