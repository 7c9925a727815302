"""Finding a minibrot, with no orbit cached."""

import statistics

from common import PLACES, time_ms
from deep import shifted

DEEP = {key: PLACES["kf-5e227"][key] for key in ["re", "im", "span"]}
HARD = {
    "between the two largest components": dict(re=-0.75, im=0, span=0.02),
    "between the bulbs of period 2 and 4": dict(re=-1.25, im=0, span="3e-3"),
    "in the cusp at 1e-8": dict(re=0.25, im=0, span="1e-8"),
}


def run(bench):
    with bench.beside_release() as (ours, release):
        def find_ms(client, view):
            return time_ms(lambda: client.fetch("/v1/minibrot", **view))

        ms = statistics.median(find_ms(ours, shifted(DEEP, f"{n}e-6")) for n in range(3))
        release_ms = find_ms(release, DEEP)
        bench.report("minibrot at kf-5e227, times as quick as the release", release_ms / ms, "×",
                     at_least=5)
        bench.report("minibrot at kf-5e227", ms, release=release_ms)
        for name, view in HARD.items():
            bench.report(f"minibrot {name}", find_ms(ours, view), at_most=10000)
