"""Typed formulas at 1080p, cold and warm as in deep.py."""

import itertools
import json
import statistics

from common import Client, harness, median_ms, time_ms
from deep import COLD_RUNS, phases_ms, shifted

PLACES = {case["name"]: case["view"] | dict(width=1920, height=1080) for case in
          map(json.loads, (harness.ROOT / "tests/typed-counts.jsonl").read_text().splitlines())}
TARGETS_MS = {"nova-1e-30": (100, 33), "sine-1e-30": (100, 33)}


def run(bench):
    if not bench.on_gpu:
        return bench.skip("typed formulas", "the targets are for a GPU")
    with bench.daemon() as daemon:
        client, nudges = Client(daemon.port), itertools.count(1)

        def once(view):
            return time_ms(lambda: client.fetch("/v1/render", **view))

        def warm(view):
            return median_ms(lambda: client.fetch("/v1/render", **view), 0.2)

        bench.report("the first frame of a new formula",
                     once(dict(formula="z^3/(1 + z/9) + c", re=0, span=3)), at_most=100)
        for each in daemon.get("/v1/formulas").json()["formulas"]:
            if f"{each['name']}-1e-2" in PLACES:
                bench.report(f"the whole of {each['name']}",
                             warm(each["view"] | dict(formula=each["name"])),
                             at_most=8 if each["name"] == "nova" else None, **phases_ms(client))

        for name in [name for name in PLACES if name.endswith("1e-30")]:
            view, (cold_target, warm_target) = PLACES[name], TARGETS_MS.get(name, (None, None))
            cold = [once(shifted(view, f"{next(nudges)}e-6")) for _ in range(COLD_RUNS)]
            bench.report(f"{name}, cold", statistics.median(cold), at_most=cold_target,
                         **phases_ms(client))
            panned = shifted(view, "0.178") | dict(anchor=f"{view['re']},{view['im']}")
            bench.report(f"{name}, warm", warm(panned), at_most=warm_target)
