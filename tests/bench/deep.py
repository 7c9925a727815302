"""Deep places at 1080p, from request to last byte.

Cold is with no orbit cached. Warm is after a pan of a tenth of the view, with the same anchor."""

import decimal
import itertools
import statistics

from common import PLACES, Client, median_ms, time_ms

TARGETS_MS = {
    "kf-1e14": (10, 5),
    "kf-1e50": (70, 16),
    "kf-5e113": (25, 6),
    "flake": (25, 8),
    "kf-5e227": (500, 100),
    "kf-4e533": (100, 10),
    "kf-1e1086": (750, 16),
}
COLD_RUNS = 3


def shifted(view, spans):
    with decimal.localcontext(decimal.Context(prec=10000)):
        step = decimal.Decimal(view["span"]) * decimal.Decimal(spans)
        return view | dict(re=f"{decimal.Decimal(view['re']) + step:f}")


def phases_ms(client):
    members = (member.split(";dur=") for member in client.headers["server-timing"].split(", "))
    return {name: float(ms) for name, ms in members if name in ("orbit", "probe")}


def measure(bench, client, name, view, nudges):
    cold_target, warm_target = TARGETS_MS[name]

    def cold(**params):
        """A millionth of the view aside is the same picture, with an orbit of its own."""
        times = [time_ms(lambda: client.fetch("/v1/render", **each | params))
                 for each in [shifted(view, f"{next(nudges)}e-6") for _ in range(COLD_RUNS)]]
        return statistics.median(times)

    def warm(**params):
        panned = shifted(view, "0.178") | dict(anchor=f"{view['re']},{view['im']}") | params
        return median_ms(lambda: client.fetch("/v1/render", **panned), 0.2)

    bench.report(f"{name}, cold", cold(), at_most=cold_target, **phases_ms(client))
    bench.report(f"{name}, warm", warm(), at_most=warm_target, **phases_ms(client))
    bench.report(f"{name}, cold, iterations=auto", cold(iterations="auto"), **phases_ms(client))
    bench.report(f"{name}, warm, iterations=auto", warm(iterations="auto"), **phases_ms(client))
    bench.report(f"{name}, warm, shading=relief", warm(shading="relief"))


def run(bench):
    if not bench.on_gpu:
        return bench.skip("deep places", "the targets are for a GPU")
    with bench.daemon() as daemon:
        client = Client(daemon.port)
        for shading in ["off", "relief"]:  # so that loading the kernels is not charged to a place
            client.fetch("/v1/render", re=0, im=1, span="1e-30", shading=shading)
        nudges = itertools.count(1)
        for name in TARGETS_MS:
            measure(bench, client, name, PLACES[name] | dict(width=1920, height=1080), nudges)
