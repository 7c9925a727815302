"""Scenes of the other benchmarks, in turns with the release. None may be 5% slower.

Each names its iterations, since `auto` may choose more than the release did."""

import functools
import itertools
import statistics

import numpy as np

import formulas
from common import PLACES, harness
from deep import shifted
from first_frame import FRAME, VIEWS
from matrices import npy
from minibrot import DEEP as AROUND_A_MINIBROT
from render import FILAMENTS, HOME, INTERIOR, SEAHORSE
from service import CONNECTIONS, load, tiles

SLOWDOWN_ALLOWED = 1.05

SHALLOW = {
    "home, 1080p": HOME,
    "seahorse, 1080p": SEAHORSE,
    "home, 3840×2160": HOME | dict(width=3840, height=2160),
    "filaments, 6400×4800": FILAMENTS,
    "interior, f32": INTERIOR | dict(precision="f32"),
    "interior, f64": INTERIOR | dict(precision="f64"),
    "40,000×20,000": dict(width=40000, height=20000, iterations=4096),
    "the whole ship": HOME | dict(formula="burning-ship", re=-0.4, im=-0.55, span=3),
    "the whole of a hybrid": HOME | dict(formula="burning-ship:5,tricorn", re=0, span=3),
} | {f"seahorse, {name}={value}": SEAHORSE | {name: value} for name, value in [
    ("coloring", "distance"), ("coloring", "histogram"), ("coloring", "stripes"), ("samples", 2),
    ("bits", 16), ("format", "jpeg"), ("format", "exr")]}
DEEP = {name: PLACES[name] for name in ["kf-1e14", "kf-1e50", "kf-5e113", "flake", "kf-5e227",
                                        "kf-4e533", "kf-1e1086"]}
DEEP |= {name: formulas.PLACES[name] for name in formulas.TARGETS_MS}
WARM = {"": {}, ", shading=relief": dict(shading="relief"),
        ", precision=fast": dict(precision="fast")}


def compare(bench, clients, name, views, path="/v1/render"):
    """Each program is asked for the same views, one after another."""
    def fetch_next(client, remaining):
        client.fetch(path, **next(remaining))

    bench.compare(name, *(functools.partial(fetch_next, *each)
                          for each in zip(clients, itertools.tee(views))), SLOWDOWN_ALLOWED)


def compare_deep(bench, clients, name):
    view = DEEP[name] | FRAME
    panned = shifted(view, "0.178") | dict(anchor=f"{view['re']},{view['im']}")
    for variant, params in WARM.items():
        for client in clients:
            client.fetch("/v1/render", **panned | params)
        compare(bench, clients, f"{name}, warm{variant}", itertools.repeat(panned | params))
    compare(bench, clients, f"{name}, cold", (shifted(view, f"{n}e-6") for n in itertools.count(1)))


def compare_movies(bench, clients):
    place = PLACES["kf-5e113"]
    zoom = {name: place[name] for name in ("re", "im", "span", "iterations")}
    compare(bench, clients, "60 frames from home to kf-5e113",
            itertools.repeat(zoom | dict(seconds=2)), "/v1/movie")
    compare(bench, clients, "60 frames of its last octaves, resampled",
            itertools.repeat(zoom | dict(seconds=2, from_span=4 * float(place["span"]),
                                         resample="on")), "/v1/movie")


def compare_tiles(bench, ports):
    paths = [f"{path}?iterations=10000" for path in tiles(12, -0.8, 0.08, -0.7, 0.2)]
    ratios = []
    for order in [1, -1] * 4:
        ours, release = [load(port, paths, 0.25)[1] for port in ports[::order]][::order]
        ratios.append(release / ours)
    bench.report(f"tiles from {CONNECTIONS} connections", statistics.median(ratios[1:]), "×",
                 at_most=SLOWDOWN_ALLOWED)


def compare_matrices(bench, clients):
    ones = npy(np.ones((1000, 1000), "f4"))
    body, content_type = harness.multipart(dict(a=ones, b=ones))
    compare(bench, clients, "matmul 1000, uploaded",
            itertools.repeat(dict(body=body, content_type=content_type)), "/v1/matmul")
    compare(bench, clients, "distance 10,000 × 2", itertools.repeat(dict(a="random:10000x2")),
            "/v1/distance")
    compare(bench, clients, "k=10 of 30,000 × 128",
            itertools.repeat(dict(a="random:30000x128", k=10)), "/v1/distance")


def run(bench):
    with bench.beside_release(devices="cpu") as clients:
        small = dict(width=400, height=400, precision="f64")
        compare(bench, clients, "home, 1080p, on the CPU", itertools.repeat(HOME))
        compare(bench, clients, "interior, 400², on the CPU", itertools.repeat(INTERIOR | small))
    if not bench.on_gpu:
        return bench.skip("the other scenes", "they need a GPU")
    with bench.beside_release(client_timeout=3600) as clients:
        for name, scene in SHALLOW.items():
            compare(bench, clients, name, itertools.repeat(scene))
        for name in DEEP:
            compare_deep(bench, clients, name)
        for name in "orion", "lethal_weapon", "dragon":
            compare(bench, clients, f"{name}, warm", itertools.repeat(VIEWS[name]))
        compare_movies(bench, clients)
        compare_tiles(bench, [client.port for client in clients])
        compare_matrices(bench, clients)
        compare(bench, clients, "minibrot at kf-5e227",
                (shifted(AROUND_A_MINIBROT, f"{n}e-6") for n in itertools.count()), "/v1/minibrot")
