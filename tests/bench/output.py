"""Colourings beside shading=relief, each format beside a plain PNG, and the memory of a poster."""

import statistics

from common import PLACES, Client, interleaved, rounded, time_ms
from usage import peak_mib

FRAME = dict(width=1920, height=1080)
SCENES = {
    "home": FRAME | dict(iterations=1000),
    "seahorse": FRAME | dict(re="-0.743643887037151", im="0.13182590420533", span=1e-9,
                             iterations=20000),
    "kf-5e113": PLACES["kf-5e113"] | FRAME,
}
RELIEF = dict(shading="relief")
LOOKS = [dict(coloring="distance"), dict(coloring="histogram"), dict(coloring="stripes"),
         dict(curve="log"), dict(shading="distance,relief", light=60, interior="102030")]
POSTER = dict(width=40000, height=20000)


def spelled(params):
    return " ".join(f"{name}={value}" for name, value in params.items())


def measure_scene(bench, client, name, scene):
    def timed(params, baseline, bound):
        ms, baseline_ms, ratios = interleaved(
            lambda: client.fetch("/v1/render", **scene | params),
            lambda: client.fetch("/v1/render", **scene | baseline), bound, 0.2)
        return ms, baseline_ms, statistics.median(ratios)

    for params, baseline, bound in [*((look, RELIEF, 1.25) for look in LOOKS),
                                    (dict(bits=16), dict(bits=8), 3)]:
        ms, _, ratio = timed(params, baseline, bound)
        megabytes = client.fetch("/v1/render", **scene | params) / 1e6
        bench.report(f"{name}, {spelled(params)}: {rounded(ms)} ms, {megabytes:.1f} MB", ratio,
                     f"× {spelled(baseline)}", at_most=bound)
    ms, png_ms, _ = timed(dict(format="jpeg"), {}, None)
    bench.report(f"{name}, format=jpeg", ms, at_most=5 if name == "home" else None, PNG=png_ms)


def measure_poster(bench, params):
    name = f"40,000×20,000, {spelled(params)}"
    if not bench.on_gpu:
        return bench.skip(name, "needs a GPU")
    with bench.daemon() as daemon:
        ms = time_ms(lambda: Client(daemon.port).fetch("/v1/render", **POSTER | params))
        bench.report(f"{name}: {ms / 1000:.1f} s; all its host memory", peak_mib(daemon.process),
                     "MiB", at_most=1024)


def run(bench):
    with bench.daemon() as daemon:
        client = Client(daemon.port)
        for name, scene in SCENES.items():
            if bench.on_gpu or name == "home":
                measure_scene(bench, client, name, scene)
    for params in dict(bits=16), dict(format="exr"):
        measure_poster(bench, params)
