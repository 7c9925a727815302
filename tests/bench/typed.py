"""Typed formulas at 1080p, cold and warm as in deep.py."""

import json

from common import Client, harness, time_ms
from deep import again_ms, cold_and_warm, phases_ms

PLACES = {case["name"]: case["view"] | dict(width=1920, height=1080) for case in
          map(json.loads, (harness.ROOT / "tests/typed-counts.jsonl").read_text().splitlines())}
TARGETS_MS = {"nova-1e-30": (100, 33), "sine-1e-30": (100, 33)}


def run(bench):
    if not bench.on_gpu:
        return bench.skip("typed formulas", "the targets are for a GPU")
    with bench.daemon() as daemon:
        client = Client(daemon.port)
        new = dict(formula="z^3/(1 + z/9) + c", re=0, span=3)
        bench.report("the first frame of a new formula",
                     time_ms(lambda: client.fetch("/v1/render", **new)), at_most=100)
        for each in daemon.get("/v1/formulas").json()["formulas"]:
            name = each["name"]
            for iterations in [1000, "auto"] if f"{name}-1e-2" in PLACES else []:
                view = each["view"] | dict(formula=name, iterations=iterations)
                bench.report(f"the whole of {name}, iterations={iterations}",
                             again_ms(client, view), at_most=8 if name == "nova" else None,
                             **phases_ms(client))
        for name in [name for name in PLACES if name.endswith("1e-30")]:
            cold_and_warm(bench, client, name, PLACES[name], TARGETS_MS.get(name, (None, None)))
