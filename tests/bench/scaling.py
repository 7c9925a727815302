"""Time and memory at ten times the usual size, which must grow no faster than the work."""

import contextlib
import math
import random
import sqlite3
import tempfile

from common import Client, harness, median_ms, time_ms
from jobs import result_of, submit
from usage import peak_mib, resident_mib

NOISE = 1.2  # allowed on top of the work's own growth
LEAST_MIB = 2  # less than this is the allocator's doing, not the request's
KARATSUBA = 10 ** math.log2(3)  # what multiplying ten times the digits costs
THUMBNAIL = {"width": 64, "height": 36, "cycle": 100}
TINY_JOB = {"width": 1, "height": 1, "iterations": 1, "format": "npy"}
STORED_JOBS = 3000


def random_digits(count):
    """They make each orbit new to the cache."""
    return "".join(random.choices("0123456789", k=count))


def pixels(client, times):
    side = math.sqrt(times)
    return lambda: client.fetch("/v1/render", width=round(1920 * side), height=round(1080 * side),
                                iterations=1000)


def iterations(client, times):
    return lambda: client.fetch("/v1/render", re=0, im=0, span=0.01, width=640, height=360,
                                shortcuts="off", iterations=5000 * times)


def orbit_length(client, times):
    """At -0.75 + εi, an orbit escapes after π/ε iterations."""
    return lambda: client.fetch("/v1/render", re=-0.75, span="1e-40", iterations=10 ** 7,
                                im=f"{3e-5 / times:.15f}{random_digits(20)}", **THUMBNAIL)


def digits(client, times):
    """On the real axis near -1.9, an orbit neither escapes nor repeats."""
    return lambda: client.fetch("/v1/render", re=f"-1.9{random_digits(1000 * times)}", im=0,
                                span=f"1e-{1000 * times}", iterations=5000, **THUMBNAIL)


def rows(operation, **params):
    return lambda client, times: lambda: client.fetch(
        f"/v1/{operation}", a=f"random:{10000 * times}x64", **params)


def text_rows(client, times):
    table = b"".join(b"%d.25,%d.5\n" % (row, -row) for row in range(10 ** 5)) * times
    return lambda: client.fetch("/v1/distance", table, b="random:1x2", format="csv")


REQUESTS = [
    ("pixels, from 1080p", pixels, 10),
    ("iterations, from 5,000", iterations, 10),
    ("orbit length, from 105,000", orbit_length, 10),
    ("digits, from 1,000", digits, KARATSUBA),
    ("rows of distance, from 10,000", rows("distance", b="random:500x64"), 10),
    ("rows of k=10, from 10,000", rows("distance", b="random:500x64", k=10), 10),
    ("rows of matmul, from 10,000", rows("matmul", b="random:64x500"), 10),
    ("rows of CSV in and out, from 100,000", text_rows, 10),
]


def measure_request(bench, make_work, times):
    with bench.daemon() as daemon:
        idle = resident_mib(daemon.process)
        milliseconds = median_ms(make_work(Client(daemon.port), times), 0.2)
        return {"time": milliseconds, "memory": peak_mib(daemon.process) - idle}


def fill(state, count):
    """Copies the only job, which is much quicker than running as many."""
    result, = (state / "results").iterdir()
    content = result.read_bytes()
    names = {number: f"copy-{number:012x}{0:016x}" for number in range(2, count + 1)}
    kept = "operation, state, progress, created, ended, content_type, result_bytes, bytes"
    with contextlib.closing(sqlite3.connect(state / "jobs.db")) as database, database:
        database.executemany(f"INSERT INTO jobs (number, id, {kept})"
                             f" SELECT ?, ?, {kept} FROM jobs WHERE number = 1", names.items())
    for name in names.values():
        result.with_name(name).write_bytes(content)


def measure_jobs(times):
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stops:
        daemons = []

        def start():
            daemons.append(harness.Daemon(folder, devices="cpu"))
            stops.callback(daemons[-1].stop)

        def run_job():
            result_of(daemons[-1], submit(daemons[-1], **TINY_JOB))

        start()
        run_job()
        daemons[0].stop()
        fill(daemons[0].folder / "state", STORED_JOBS * times)
        start_ms = time_ms(start)
        client = Client(daemons[-1].port)
        return {"start": start_ms, "a job": median_ms(run_job, 0.3),
                "a page": median_ms(lambda: client.fetch("/v1/jobs"), 0.2),
                "memory": peak_mib(daemons[-1].process)}


def compare(bench, name, usual, tenfold, growths):
    for what, growth in growths.items():
        unit, least = ("MiB", LEAST_MIB) if what == "memory" else ("ms", 0)
        bench.report(f"10× {name}: {what}", tenfold[what], unit, usual=usual[what],
                     at_most=round(max(usual[what], least) * growth * NOISE, 2))


def run(bench):
    for name, make_work, growth in REQUESTS:
        compare(bench, name, *(measure_request(bench, make_work, times) for times in (1, 10)),
                {"time": growth, "memory": 10})
    # Only the start looks at every job; the rest may grow by a level of an index.
    compare(bench, f"stored jobs, from {STORED_JOBS:,}",
            *(measure_jobs(times) for times in (1, 10)),
            {"start": 10, "a job": 1.5, "a page": 1.5, "memory": 1.5})
