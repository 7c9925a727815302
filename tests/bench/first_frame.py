"""The first frame of published places at 1080p, from request to last byte, beside the release.

gallery.jsonl has the coordinates, which are from rust-fractal's collection of locations
(github.com/rust-fractal/rust-fractal-core). The release needs minutes for five of them, so those
stand beside its recorded times on an H200. It had not finished e52465 after 130 s."""

import functools
import json
import statistics
from pathlib import Path

from common import PLACES, Client, harness, median_ms, time_ms
from deep import shifted

FRAME = dict(width=1920, height=1080)
GALLERY = [json.loads(line) for line in
           Path(__file__).with_name("gallery.jsonl").read_text().splitlines()]
VIEWS = {place["name"]: place["view"] | FRAME for place in GALLERY}
RECORDED = {place["name"]: place["release_seconds"] for place in GALLERY
            if "release_seconds" in place}
ORDINARY = [name for name in VIEWS if name not in RECORDED]


def frame(client, view):
    return functools.partial(client.fetch, "/v1/render", **view)


def cold_ms(client):
    """Of each ordinary place, on a daemon that has seen none, once its kernels are loaded."""
    client.fetch("/v1/render", re=0, im=1, span="1e-30", **FRAME)
    return [time_ms(frame(client, VIEWS[name])) for name in ORDINARY]


def report_gain(bench, work, ours, release, at_least, unit="ms"):
    bench.report(f"{work}: {ours:,.1f} {unit}, the release {release:,.1f}", release / ours,
                 "× quicker", at_least=at_least)


def ordinary_places(bench, ours, release):
    our_ms, release_ms = cold_ms(ours), cold_ms(release)
    report_gain(bench, f"{len(ORDINARY)} places, cold, in all", sum(our_ms), sum(release_ms), 5)
    report_gain(bench, "their median", *map(statistics.median, (our_ms, release_ms)), 3)
    for name in "orion", "lethal_weapon", "dragon":
        frame(ours, VIEWS[name])(), frame(release, VIEWS[name])()
        report_gain(bench, f"{name}, warm", median_ms(frame(ours, VIEWS[name]), 0.1),
                    time_ms(frame(release, VIEWS[name])), 3)
    if harness.run("check-config", "--orbit-engine", "avx2").returncode:
        return bench.skip("the same with orbit-engine=avx2", "this processor has no AVX2")
    with bench.daemon(orbit_engine="avx2") as daemon:
        report_gain(bench, f"{len(ORDINARY)} places, cold, orbit-engine=avx2",
                    sum(cold_ms(Client(daemon.port))), sum(release_ms), 2)


def slow_places(bench, ours):
    for name, gain in [("e22522", 6), ("opus2", 6), ("seahorse", 6), ("super_dense", 3)]:
        report_gain(bench, name, time_ms(frame(ours, VIEWS[name])) / 1e3, RECORDED[name], gain, "s")
    bench.report("e52465", time_ms(frame(ours, VIEWS["e52465"])) / 1e3, "s", at_most=30)


def auto_after_a_pan(bench, ours):
    ratios = []
    for name in "kf-1e50", "kf-5e113", "flake", "kf-5e227", "kf-4e533", "kf-1e1086":
        view = PLACES[name] | FRAME
        panned = shifted(view, "0.178") | dict(anchor=f"{view['re']},{view['im']}")
        ratios.append(median_ms(frame(ours, panned | dict(iterations="auto")), 0.1) /
                      median_ms(frame(ours, panned), 0.1))
    bench.report("a warm frame after a pan, iterations=auto, median of six places",
                 statistics.median(ratios), "× a fixed limit", at_most=1.3)


def minibrot(bench, clients):
    view = {name: PLACES["kf-5e227"][name] for name in ("re", "im", "span")}
    report_gain(bench, "minibrot at kf-5e227",
                *(time_ms(functools.partial(each.fetch, "/v1/minibrot", **view))
                  for each in clients), 5)


def run(bench):
    with bench.beside_release(devices="cpu", client_timeout=3600) as clients:
        report_gain(bench, "kf-1e50 on the CPU",
                    *(time_ms(frame(each, PLACES["kf-1e50"] | FRAME)) for each in clients), 3)
    if not bench.on_gpu:
        return bench.skip("the gallery", "the targets are for a GPU")
    with bench.beside_release(client_timeout=3600) as (ours, release):  # each waits for the other
        ordinary_places(bench, ours, release)
        minibrot(bench, (ours, release))
        auto_after_a_pan(bench, ours)
        slow_places(bench, ours)
