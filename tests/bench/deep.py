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
NUDGES = itertools.count(1)


def shifted(view, spans):
    with decimal.localcontext(decimal.Context(prec=10000)):
        step = decimal.Decimal(view["span"]) * decimal.Decimal(spans)
        return view | dict(re=f"{decimal.Decimal(view['re']) + step:f}")


def phases_ms(client):
    members = (member.split(";dur=") for member in client.headers["server-timing"].split(", "))
    return {name: float(ms) for name, ms in members if name in ("orbit", "probe")}


def cold_ms(client, view):
    """A millionth of the view aside is the same picture, with an orbit of its own."""
    return statistics.median(time_ms(lambda: client.fetch("/v1/render", **each))
                             for each in [shifted(view, f"{next(NUDGES)}e-6") for _ in range(3)])


def again_ms(client, view):
    return median_ms(lambda: client.fetch("/v1/render", **view), 0.2)


def warm_ms(client, view):
    return again_ms(client, shifted(view, "0.178") | dict(anchor=f"{view['re']},{view['im']}"))


def cold_and_warm(bench, client, name, view, targets=(None, None)):
    for state, timed, target in zip(["cold", "warm"], [cold_ms, warm_ms], targets):
        bench.report(f"{name}, {state}", timed(client, view), at_most=target, **phases_ms(client))


def measure(bench, client, name, view, targets):
    cold_and_warm(bench, client, name, view, targets)
    cold_and_warm(bench, client, f"{name}, iterations=auto", view | dict(iterations="auto"))
    bench.report(f"{name}, shading=relief, warm", warm_ms(client, view | dict(shading="relief")))


def run(bench):
    if not bench.on_gpu:
        return bench.skip("deep places", "the targets are for a GPU")
    with bench.daemon() as daemon:
        client = Client(daemon.port)
        for shading in ["off", "relief"]:  # so that loading the kernels is not charged to a place
            client.fetch("/v1/render", re=0, im=1, span="1e-30", shading=shading)
        for name, targets in TARGETS_MS.items():
            measure(bench, client, name, PLACES[name] | dict(width=1920, height=1080), targets)
