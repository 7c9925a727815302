"""What benchmarks share: a client quick enough not to be what is measured, and the table."""

import contextlib
import json
import math
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.parse
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
import harness  # noqa: E402

PLACES = {case["name"]: case["view"] for case in
          map(json.loads, (harness.ROOT / "tests/escape-counts.jsonl").read_text().splitlines())}

LONG_MS = 20


class Client:
    """One keep-alive connection that reads into a buffer which it reuses."""

    def __init__(self, port):
        self.port = port
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reader = self.socket.makefile("rb")
        self.buffer = memoryview(bytearray(4 << 20))
        self.headers = {}

    def _discard(self, count):
        for start in range(0, count, len(self.buffer)):
            part = self.buffer[:count - start]
            assert self.reader.readinto(part) == len(part), "the reply was cut off"
        return count

    def fetch(self, path, body=None, content_type="application/octet-stream", **params):
        """Reads a reply, which must be a 200, to its last byte, and gives its size."""
        query = urllib.parse.urlencode({k.replace("_", "-"): v for k, v in params.items()})
        head = f"{'GET' if body is None else 'POST'} {path}?{query} HTTP/1.1\r\nHost: localhost\r\n"
        if body is not None:
            head += f"Content-Type: {content_type}\r\nContent-Length: {len(body)}\r\n"
        self.socket.sendall(head.encode() + b"\r\n")
        if body:
            self.socket.sendall(body)
        status = self.reader.readline()
        fields = (line.decode().split(":", 1) for line in iter(self.reader.readline, b"\r\n"))
        self.headers = {name.lower(): value.strip() for name, value in fields}
        assert b" 200 " in status, status + self.reader.read1()
        if "content-length" in self.headers:
            return self._discard(int(self.headers["content-length"]))
        size = 0
        while chunk := int(self.reader.readline(), 16):
            size += self._discard(chunk + 2) - 2
        self.reader.readline()
        return size


def time_ms(work):
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1e3


def median_ms(work, seconds=0.5, least=3):
    """After one run to warm up, of at least `least` runs and as many as fit in `seconds`."""
    work()
    times = []
    while len(times) < least or sum(times) < seconds * 1e3:
        times.append(time_ms(work))
    return statistics.median(times)


def median_bounds(values):
    """Where the true median lies 19 times in 20: √n places either side of the middle, since the
    count of values below it is binomial, with a deviation of √n / 2."""
    ordered = sorted(values)
    outside = max(int(len(values) / 2 - math.sqrt(len(values))), 0)
    return ordered[outside], ordered[-1 - outside]


def interleaved(ours, theirs, bound, seconds):
    """Times two functions in turns, in alternating order, so that both meet the same noise.

    Gives the median milliseconds of each, and the ratio of ours to theirs in each round. It ends
    before `seconds` once that ratio is clearly on one side of `bound`."""
    def turn(work):
        """The first run pays for the GPU's change of process, and noise only ever adds time."""
        first = time_ms(work)
        return first if first > LONG_MS else min(time_ms(work) for _ in range(3))

    def is_clear():
        low, high = median_bounds(ratios)
        return bound and spent > seconds / 10 and not low <= bound <= high

    rounds, ratios, spent, start = [], [], 0, time.perf_counter()
    while len(rounds) < 3 or not (spent > seconds or is_clear()):
        order = -1 if len(rounds) % 2 else 1
        rounds.append([turn(work) for work in (ours, theirs)[::order]][::order])
        ratios.append(rounds[-1][0] / rounds[-1][1])
        spent = time.perf_counter() - start
    return *map(statistics.median, zip(*rounds)), ratios


def figures(program, *words, **options):
    """The numbers that a program of this folder prints."""
    done = subprocess.run([harness.BUILD / "bench" / program, *map(str, words)], check=True,
                          stdout=subprocess.PIPE, **options)
    return [float(word) for word in done.stdout.split()]


class Bench:
    def __init__(self, devices):
        self.devices = devices
        self.on_gpu = "cuda" in devices
        self.missed = []

    @contextlib.contextmanager
    def daemon(self, **settings):
        with tempfile.TemporaryDirectory() as folder:
            daemon = harness.Daemon(folder, **{"devices": self.devices} | settings)
            try:
                yield daemon
            finally:
                daemon.stop()

    @contextlib.contextmanager
    def beside_release(self, **settings):
        """Clients of this program and of the release, on the same devices."""
        with self.daemon(**settings) as ours, \
                self.daemon(program=harness.RELEASE_PROGRAM, **settings) as theirs:
            yield Client(ours.port), Client(theirs.port)

    def compare(self, work, ours, release, at_most=None, seconds=2.5):
        """One row: the time of the function `ours`, as a multiple of that of `release`."""
        our_ms, release_ms, ratios = interleaved(ours, release, at_most, seconds)
        low, high = median_bounds(ratios)
        self.report(f"{work}: {rounded(our_ms)} ms, the release {rounded(release_ms)}",
                    statistics.median(ratios), f"× ({low:.3f} to {high:.3f})", at_most=at_most)

    def report(self, work, figure, unit="ms", at_most=None, at_least=None, **beside):
        """One row. `beside` names floors and baselines in the same unit; None leaves one out."""
        target = ""
        if at_most is not None or at_least is not None:
            met = figure <= at_most if at_least is None else figure >= at_least
            bound = f"≤ {at_most:,g}" if at_least is None else f"≥ {at_least:,g}"
            target = f"{bound} {'met' if met else 'MISSED'}"
            self.missed += [] if met else [work]
        others = "; ".join(f"{name.replace('_', ' ')} {rounded(value)} (×{rounded(figure / value)})"
                           for name, value in beside.items() if value)
        print(f"| {work} | {rounded(figure)} {unit} | {target} | {others} |", flush=True)

    def skip(self, work, reason):
        print(f"| {work} | skipped: {reason} | | |", flush=True)


def rounded(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
