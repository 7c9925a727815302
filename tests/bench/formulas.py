"""Formulas other than z² + c at 1080p, cold and warm as in deep.py.

The ships are places of Fractalshades, and saturated-boundary is an example of Fraktaler 3."""

import json

from common import Client, harness
from deep import again_ms, measure, phases_ms

PLACES = {case["name"]: case["view"] for case in
          map(json.loads, (harness.ROOT / "tests/formula-counts.jsonl").read_text().splitlines())}
TARGETS_MS = {"ship-1e100": (25, 16), "saturated-boundary": (25, 16), "ship-1e2430": (500, 33)}


def run(bench):
    if not bench.on_gpu:
        return bench.skip("formulas", "the targets are for a GPU")
    with bench.daemon() as daemon:
        client = Client(daemon.port)
        whole = next(each["view"] for each in daemon.get("/v1/formulas").json()["formulas"]
                     if each["name"] == "burning-ship")
        for iterations in 1000, "auto":
            view = whole | dict(formula="burning-ship", iterations=iterations)
            bench.report(f"the whole ship, iterations={iterations}",
                         again_ms(client, view), at_most=2, **phases_ms(client))
        for formula in "mandelbrot:3", "burning-ship:5,tricorn":
            bench.report(f"the whole of {formula}",
                         again_ms(client, dict(formula=formula, re=0, span=3)))

        client.fetch("/v1/render", formula="tricorn", re=-2, span="1e-30")  # loads the kernel
        for name, targets in TARGETS_MS.items():
            measure(bench, client, name, PLACES[name] | dict(width=1920, height=1080), targets)
        for name in "mandelbrot:3 1e-340", "mandelbrot:3,tricorn,celtic 1e-70":
            bench.report(f"{name}, warm",
                         again_ms(client, PLACES[name] | dict(width=1920, height=1080)))
