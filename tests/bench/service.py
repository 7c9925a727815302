"""The server under load and at rest, beside libmicrohttpd with nothing behind it."""

import random
import statistics
import subprocess
import time

from common import Client, harness, median_ms, time_ms
from usage import cpu_seconds
from wire import ask

CONNECTIONS = 64
HOME = {"iterations": 1000}
INTERIOR = "re=0&im=0&span=0.01&shortcuts=off"
GIGAPIXEL_JOBS = {
    "filaments": "re=0.358&im=0.5835&span=0.027&iterations=1000",
    "interior": f"{INTERIOR}&iterations=10000",
}


def percent_of_a_core(daemon, seconds=1):
    time.sleep(0.2)
    before = cpu_seconds(daemon.process)
    time.sleep(seconds)
    return (cpu_seconds(daemon.process) - before) / seconds * 100


def load(port, paths, seconds):
    """Replies, and replies a second."""
    count, took = map(float, subprocess.check_output(
        [harness.BUILD / "bench/load", str(port), str(CONNECTIONS), str(seconds)],
        input="\n".join(paths), text=True).split())
    return count, count / took


def tiles(level, left, bottom, right, top):
    size = 4 / 2 ** level
    paths = [f"/v1/tiles/{level}/{x}/{y}.png"
             for x in range(int((left + 2.5) / size), int((right + 2.5) / size))
             for y in range(int((2 - top) / size), int((2 - bottom) / size))]
    random.Random(1).shuffle(paths)
    return paths


def measure_transport(bench, daemon, floor_port):
    client, floor = Client(daemon.port), Client(floor_port)
    tiny = {"width": 1, "height": 1, "iterations": 1, "format": "npy"}
    large = tiny | {"width": 10000, "height": 5000}
    for work, path, params in [("/healthz", "/healthz", {}),
                               ("one pixel, through the scheduler", "/v1/render", tiny),
                               ("400 MB of counts, streamed", "/v1/render", large)]:
        size = min(client.fetch(path, **params), 400 * 10 ** 6)
        bench.report(work, median_ms(lambda: client.fetch(path, **params), 0.3),
                     HTTP_floor=median_ms(lambda: floor.fetch(f"/{size}"), 0.3))


def measure_tiles(bench, daemon, floor_port):
    for name, paths in [("level 8, the whole set", tiles(8, -2, -1.2, 0.5, 1.2)),
                        ("level 12, Seahorse Valley", tiles(12, -0.8, 0.08, -0.7, 0.2))]:
        client = Client(daemon.port)
        size = int(statistics.mean(client.fetch(path) for path in paths[:50]))
        load(daemon.port, paths, 0.3)
        before = cpu_seconds(daemon.process)
        count, rate = load(daemon.port, paths, 1.5)
        spent = cpu_seconds(daemon.process) - before
        bench.report(f"tiles from {CONNECTIONS} connections, {name}", rate, "a second",
                     at_least=10000, HTTP_floor=load(floor_port, [f"/{size}"], 0.3)[1])
        bench.report("host CPU time for each", spent / count * 1e6, "µs")


def frames_beside_a_job(daemon, client, scene):
    job = daemon.post(f"/v1/jobs/render?width=40000&height=25000&{scene}").ok().headers["Location"]
    times = []
    while daemon.get(job).json()["state"] in ("queued", "running"):
        times.append(time_ms(lambda: client.fetch("/v1/render", **HOME)))
        time.sleep(0.002)
    assert daemon.get(job).json()["state"] == "done"
    daemon.request("DELETE", job).ok()
    return times


def measure_frames(bench, daemon):
    client = Client(daemon.port)
    alone = median_ms(lambda: client.fetch("/v1/render", **HOME))
    for name, scene in GIGAPIXEL_JOBS.items():
        times = []
        while len(times) < 200:
            times += frames_beside_a_job(daemon, client, scene)
        bench.report(f"1080p home, 99th percentile beside a gigapixel job of {name}",
                     statistics.quantiles(times, n=100, method="inclusive")[-1], at_most=25,
                     median=statistics.median(times), alone=alone)


def run(bench):
    pipe = subprocess.PIPE
    with bench.daemon() as daemon, subprocess.Popen([harness.BUILD / "bench/http_floor"],
                                                    stdin=pipe, stdout=pipe) as floor:
        floor_port = int(floor.stdout.readline())
        measure_transport(bench, daemon, floor_port)
        measure_tiles(bench, daemon, floor_port)
        if bench.on_gpu:
            measure_frames(bench, daemon)
            with ask(daemon, f"{INTERIOR}&iterations=1e9"):
                bench.report("host CPU during a long kernel", percent_of_a_core(daemon),
                             "% of a core", at_most=10)
        else:
            bench.skip("frames beside a job, and host CPU during a kernel", "they need a GPU")
        bench.report("host CPU when idle", percent_of_a_core(daemon), "% of a core", at_most=1)
