"""Shallow scenes, from request to last byte, beside a plain program and the floors."""

from common import Client, figures, median_ms, time_ms
from usage import peak_mib, resident_mib

HOME = dict(re=-0.75, im=0, span=2.5, width=1920, height=1080, iterations=1000)
SEAHORSE = HOME | dict(re="-0.743643887037151", im="0.13182590420533", span=1e-9, iterations=20000)
FILAMENTS = dict(re=0.358, im=0.5835, span=0.027, width=6400, height=4800, iterations=1000)
INTERIOR = dict(re=0, im=0, span=0.01, width=4800, height=4800, iterations=10000, shortcuts="off")

SCENES = [
    ("home, 1080p", HOME, 2),
    ("home, 1080p, iterations=auto", HOME | dict(iterations="auto"), 2),
    ("seahorse, 1080p", SEAHORSE, 3),
    ("home, 3840×2160", HOME | dict(width=3840, height=2160), 5),
    ("filaments, 6400×4800", FILAMENTS, 15),
    ("interior, f32", INTERIOR | dict(precision="f32"), 33),
    ("interior, f64", INTERIOR | dict(precision="f64"), 62),
]
OPERATIONS_A_STEP = 4


def plain(program, scene):
    names = ["re", "im", "span", "width", "height", "iterations", "precision"]
    return figures(program, *(scene[name] for name in names))


def transfer_ms(daemon, client, scene):
    """For the same PNG as a job's result: a file that only has to be sent."""
    job = daemon.post("/v1/jobs/render", **scene).ok().headers["Location"]
    daemon.get(job, wait=50).ok()
    return median_ms(lambda: client.fetch(f"{job}/result"), 0.2)


def measure_scene(bench, daemon, name, scene, target_ms):
    client = Client(daemon.port)
    ms = median_ms(lambda: client.fetch("/v1/render", **scene))
    png = daemon.get("/v1/render", **scene).ok()
    chosen = dict(member.split("=") for member in png.headers["Mandeld-Render"].split(", "))
    libpng_ms, libpng_bytes = figures("libpng", input=png.body)
    http_ms = transfer_ms(daemon, client, scene)
    beside = dict(HTTP=http_ms)
    if bench.on_gpu:
        kernel_ms, escaping_steps, all_steps, fmas_a_ms = plain("plain_gpu", scene | chosen)
        steps = all_steps if "shortcuts" in scene else escaping_steps
        beside |= dict(arithmetic=steps * OPERATIONS_A_STEP / fmas_a_ms, plain_kernel=kernel_ms,
                       with_libpng=kernel_ms + libpng_ms)
    bench.report(name, ms, at_most=target_ms, **beside)
    bench.report(f"its PNG, {len(png.body):,} bytes", len(png.body) / libpng_bytes, "× libpng",
                 at_most=None if "shortcuts" in scene else 1.25)


def measure_poster(bench):
    with bench.daemon() as daemon:
        idle = resident_mib(daemon.process)
        ms = time_ms(lambda: Client(daemon.port).fetch("/v1/render", width=40000, height=20000))
        bench.report("40,000×20,000", ms)
        bench.report("its host memory above idle", peak_mib(daemon.process) - idle, "MiB",
                     at_most=512)


def measure_cpu(bench):
    scene = INTERIOR | dict(width=1200, height=1200, precision="f64")
    with bench.daemon(devices="cpu") as daemon:
        client = Client(daemon.port)
        name = daemon.get("/v1/devices").json()["devices"][0]["name"]
        bench.report(f"home, 1080p, on {name}",
                     median_ms(lambda: client.fetch("/v1/render", **HOME)))
        ms = median_ms(lambda: client.fetch("/v1/render", **scene))
    bench.report(f"interior, 1200², f64, on that CPU: {ms:.0f} ms",
                 plain("plain_cpu", scene)[0] / ms, "× a scalar loop", at_least=10)


def run(bench):
    with bench.daemon() as daemon:
        for name, scene, target_ms in SCENES:
            if "shortcuts" in scene and not bench.on_gpu:
                bench.skip(name, "needs a GPU")
            else:
                measure_scene(bench, daemon, name, scene, target_ms)
    measure_poster(bench)
    measure_cpu(bench)
