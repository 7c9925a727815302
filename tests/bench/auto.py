"""Default frames, whose limit is automatic, in turns with the release."""

import functools
import statistics

from common import PLACES, interleaved
from first_frame import FRAME, ORDINARY, VIEWS

SLOWDOWN_ALLOWED = 1.25

SHIP = dict(formula="burning-ship", re=-1.762, im=-0.028, span=0.1, flip="on")


def fetchers(clients, path, view):
    return [functools.partial(client.fetch, path, **view) for client in clients]


def run(bench):
    if not bench.on_gpu:
        return bench.skip("default frames", "they need a GPU")
    with bench.beside_release(client_timeout=3600) as clients:
        for name, view in ("home", {}), ("the README's ship", SHIP):
            bench.compare(name, *fetchers(clients, "/v1/render", view | FRAME), SLOWDOWN_ALLOWED)

        views = [VIEWS[name] | dict(iterations="auto") for name in ORDINARY]
        times = [interleaved(*fetchers(clients, "/v1/render", view), None, 0)[:2] for view in views]
        ours, release = map(statistics.median, zip(*times))
        bench.report(f"the gallery's median, warm: {ours:.3g} ms, the release {release:.3g}",
                     ours / release, "×", at_most=SLOWDOWN_ALLOWED)
        ratio, name = max((ours / release, name) for (ours, release), name in zip(times, ORDINARY))
        bench.report(f"the place that lost most, {name}", ratio, "×")

        zoom = {name: PLACES["kf-5e113"][name] for name in ("re", "im", "span")}
        bench.compare("the zoom to kf-5e113", *fetchers(clients, "/v1/movie", zoom | FRAME),
                      SLOWDOWN_ALLOWED)
