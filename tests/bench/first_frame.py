"""The first frame of published places at 1080p, from request to last byte.

gallery.jsonl has the coordinates, which are from rust-fractal's collection of locations
(github.com/rust-fractal/rust-fractal-core). Those that take seconds are marked `slow`."""

import functools
import json
import statistics
from pathlib import Path

import numpy as np

from common import PLACES, Client, harness, median_ms, time_ms
from deep import shifted

FRAME = dict(width=1920, height=1080)
GALLERY = [json.loads(line) for line in
           Path(__file__).with_name("gallery.jsonl").read_text().splitlines()]
VIEWS = {place["name"]: place["view"] | FRAME for place in GALLERY}
SLOW = [place["name"] for place in GALLERY if place.get("slow")]
ORDINARY = [name for name in VIEWS if name not in SLOW]
TARGETS_SECONDS = {"e52465": 30}


def frame(client, view):
    return functools.partial(client.fetch, "/v1/render", **view)


def cold_ms(clients):
    """Of each ordinary place, on daemons that have seen none, once their kernels are loaded. The
    daemons take turns at a place, so that they meet the same noise."""
    for client in clients:
        client.fetch("/v1/render", re=0, im=1, span="1e-30", **FRAME)
    return [[time_ms(frame(client, VIEWS[name])) for client in clients] for name in ORDINARY]


def cold_beside_release(bench):
    """Each place has its best time of four daemons, since noise only ever adds."""
    rounds = []
    for order in 1, -1, 1, -1:
        with bench.beside_release(client_timeout=3600) as clients:
            rounds.append(np.array(cold_ms(clients[::order]))[:, ::order])
    ours, release = np.min(rounds, axis=0).T
    for name, summary in ("in all", sum), ("at the median", statistics.median):
        bench.report(f"{len(ORDINARY)} places, cold, {name}", summary(ours),
                     at_most=round(summary(release), 1))


def ordinary_places(bench, client):
    for name in "orion", "lethal_weapon", "dragon":
        bench.report(f"{name}, warm", median_ms(frame(client, VIEWS[name]), 0.1))
    if harness.run("check-config", "--orbit-engine", "avx2").returncode:
        return bench.skip("the same with orbit-engine=avx2", "this processor has no AVX2")
    with bench.daemon(orbit_engine="avx2") as daemon:
        bench.report(f"{len(ORDINARY)} places, cold, orbit-engine=avx2",
                     np.sum(cold_ms([Client(daemon.port)])))


def slow_places(bench, client):
    for name in SLOW:
        bench.report(name, time_ms(frame(client, VIEWS[name])) / 1e3, "s",
                     at_most=TARGETS_SECONDS.get(name))


def auto_after_a_pan(bench, ours):
    ratios = []
    for name in "kf-1e50", "kf-5e113", "flake", "kf-5e227", "kf-4e533", "kf-1e1086":
        view = PLACES[name] | FRAME
        panned = shifted(view, "0.178") | dict(anchor=f"{view['re']},{view['im']}")
        ratios.append(median_ms(frame(ours, panned | dict(iterations="auto")), 0.1) /
                      median_ms(frame(ours, panned), 0.1))
    bench.report("a warm frame after a pan, iterations=auto, median of six places",
                 statistics.median(ratios), "× a fixed limit", at_most=1.3)


def run(bench):
    with bench.daemon(devices="cpu") as daemon:
        bench.report("kf-1e50 on the CPU",
                     time_ms(frame(Client(daemon.port), PLACES["kf-1e50"] | FRAME)))
    if not bench.on_gpu:
        return bench.skip("the gallery", "the targets are for a GPU")
    cold_beside_release(bench)
    with bench.daemon(client_timeout=3600) as daemon:  # the client idles while another daemon runs
        client = Client(daemon.port)
        ordinary_places(bench, client)
        auto_after_a_pan(bench, client)
        slow_places(bench, client)
