"""Formulas other than z² + c at 1080p, cold and warm as in deep.py.

The ships are places of Fractalshades, and saturated-boundary is an example of Fraktaler 3."""

import itertools
import json
import statistics

from common import Client, harness, median_ms, time_ms
from deep import COLD_RUNS, phases_ms, shifted

PLACES = {case["name"]: case["view"] for case in
          map(json.loads, (harness.ROOT / "tests/formula-counts.jsonl").read_text().splitlines())}
TARGETS_MS = {"ship-1e100": (25, 16), "saturated-boundary": (25, 16), "ship-1e2430": (500, 33)}


def run(bench):
    if not bench.on_gpu:
        return bench.skip("formulas", "the targets are for a GPU")
    with bench.daemon() as daemon:
        client, nudges = Client(daemon.port), itertools.count(1)

        def warm(view):
            return median_ms(lambda: client.fetch("/v1/render", **view), 0.2)

        whole = next(each["view"] for each in daemon.get("/v1/formulas").json()["formulas"]
                     if each["name"] == "burning-ship")
        for iterations in 1000, "auto":
            bench.report(f"the whole ship, iterations={iterations}",
                         warm(whole | dict(formula="burning-ship", iterations=iterations)),
                         at_most=2, **phases_ms(client))
        for formula in "mandelbrot:3", "burning-ship:5,tricorn":
            bench.report(f"the whole of {formula}", warm(dict(formula=formula, re=0, span=3)))

        client.fetch("/v1/render", formula="tricorn", re=-2, span="1e-30")  # loads the kernel
        for name, (cold_target, warm_target) in TARGETS_MS.items():
            view = PLACES[name] | dict(width=1920, height=1080)
            cold = [time_ms(lambda: client.fetch("/v1/render", **each))
                    for each in [shifted(view, f"{next(nudges)}e-6") for _ in range(COLD_RUNS)]]
            bench.report(f"{name}, cold", statistics.median(cold), at_most=cold_target,
                         **phases_ms(client))
            panned = shifted(view, "0.178") | dict(anchor=f"{view['re']},{view['im']}")
            bench.report(f"{name}, warm", warm(panned), at_most=warm_target, **phases_ms(client))
            bench.report(f"{name}, warm, iterations=auto", warm(panned | dict(iterations="auto")),
                         **phases_ms(client))
            bench.report(f"{name}, warm, shading=relief", warm(panned | dict(shading="relief")))
        for name in "mandelbrot:3 1e-340", "mandelbrot:3,tricorn,celtic 1e-70":
            bench.report(f"{name}, warm", warm(PLACES[name] | dict(width=1920, height=1080)))
