"""Finding a minibrot, with no orbit cached."""

import statistics

from common import PLACES, Client, time_ms
from deep import shifted

DEEP = {key: PLACES["kf-5e227"][key] for key in ["re", "im", "span"]}
HARD = {
    "between the two largest components": dict(re=-0.75, im=0, span=0.02),
    "between the bulbs of period 2 and 4": dict(re=-1.25, im=0, span="3e-3"),
    "in the cusp at 1e-8": dict(re=0.25, im=0, span="1e-8"),
}


def run(bench):
    with bench.daemon() as daemon:
        client = Client(daemon.port)

        def find_ms(view):
            return time_ms(lambda: client.fetch("/v1/minibrot", **view))

        bench.report("minibrot at kf-5e227",
                     statistics.median(find_ms(shifted(DEEP, f"{n}e-6")) for n in range(3)))
        for name, view in HARD.items():
            bench.report(f"minibrot {name}", find_ms(view), at_most=10000)
