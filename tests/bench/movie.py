"""A zoom from the home view to kf-5e113, as y4m over HTTP."""

from common import PLACES, Client, status_mib, time_ms


def run(bench):
    width, height, seconds = (1920, 1080, 10) if bench.on_gpu else (480, 270, 1)
    place = {name: PLACES["kf-5e113"][name] for name in ("re", "im", "span")}
    easy = dict(re=3, span=1, from_span=1, iterations=1, cycle=1)

    def frames_a_second(client, seconds, **params):
        def fetch():
            client.fetch("/v1/movie", width=width, height=height, seconds=seconds, **params)

        return 30 * seconds / (time_ms(fetch) / 1e3)

    with bench.daemon() as daemon:
        client = Client(daemon.port)
        frames_a_second(client, 1, **easy)
        ceiling = frames_a_second(client, seconds, **easy)
        for limit in "auto", PLACES["kf-5e113"]["iterations"]:
            bench.report(f"home to kf-5e113, {width}×{height}, iterations={limit}",
                         frames_a_second(client, seconds, iterations=limit, **place), "frames/s",
                         at_least=120 if bench.on_gpu else None, with_no_iterating=ceiling)

        before = status_mib(daemon, "VmHWM")
        frames_a_second(client, 5 * seconds, **easy)
        bench.report("peak memory's growth with 5 times the frames",
                     status_mib(daemon, "VmHWM") - before, "MiB", at_most=64)
