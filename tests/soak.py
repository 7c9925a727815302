"""Usage: soak.py SECONDS [CONNECTIONS]

Mixed good, bad and abandoned requests against one daemon on loopback. Every reply must be what the
same request gave when the daemon was idle, and memory, threads and descriptors must stay flat.
TEST_BUILD and TEST_DEVICES say which program, and on what.
"""

import collections
import contextlib
import http.client
import json
import random
import socket
import statistics
import sys
import tempfile
import time
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

import usage
from harness import DEVICES, Daemon, Reply, wait_until
from jobs import ENDLESS
from workload import PAGES, STATUS_PAGES, content_of, operations

ENDLESS_QUERY = urllib.parse.urlencode(ENDLESS)
LARGE_RESULT = "/v1/render?format=npy&width=1024&height=4096&iterations=10"

# Pools of buffers grow to what the busiest moment so far has needed, within their bounds. A run
# whose first quarter is too short to fill them is allowed more, and so finds only a quick leak.
WARM_UP_SECONDS = 45
GROWTH_ALLOWED = 0.10
GROWTH_ALLOWED_MIB = 16
WARM_UP_MIB = 128

Sample = collections.namedtuple("Sample", "memory_mib threads descriptors")

BAD_REQUESTS = [
    ("GET", "/v1/render?widht=5", None, 400),
    ("GET", "/v1/render?span=-1", None, 400),
    ("GET", "/v1/render?width=1000000&height=1000000", None, 422),
    ("GET", "/v1/tiles/1/5/0.png", None, 404),
    ("GET", "/v1/jobs/none", None, 404),
    ("DELETE", "/v1/render", None, 405),
    ("POST", "/v1/distance", b"1,2\n3,x\n", 400),
    ("POST", "/v1/jobs/distance", b"\x93NUMPY\x01\x00cut short", 400),
    ("POST", "/v1/location", b"nowhere\n", 400),
]


class Answers:
    """What an idle daemon replies."""

    def __init__(self, daemon):
        self.operations = [(query, body, content_of(daemon.post(f"/v1/{query}", body)))
                           for query, body in operations()]
        paths = PAGES + [f"/v1/tiles/3/{x}/{y}.png" for x in range(2, 6) for y in range(2, 4)]
        self.pages = [(path, content_of(daemon.get(path))) for path in paths]


class Client:
    """One connection's worth of requests. Each public method but `run` is a kind of visit."""

    def __init__(self, daemon, answers, seed):
        self.daemon, self.answers, self.chance = daemon, answers, random.Random(seed)
        self.seed, self.connection = seed, daemon.connect()

    def _ask(self, method, path, body=None, headers=None):
        self.connection.request(method, path, body, headers or {})
        return Reply(self.connection.getresponse())

    def _leave(self, sent, read_bytes=0):
        self.connection.close()
        with socket.create_connection(("127.0.0.1", self.daemon.port), 300) as raw:
            raw.sendall(sent)
            if read_bytes:
                raw.recv(read_bytes, socket.MSG_WAITALL)
            time.sleep(self.chance.uniform(0, 0.2))

    def operation(self):
        query, body, expected = self.chance.choice(self.answers.operations)
        assert content_of(self._ask("POST", f"/v1/{query}", body)) == expected, query

    def page(self):
        path, expected = self.chance.choice(self.answers.pages)
        assert content_of(self._ask("GET", path)) == expected, path

    def status(self):
        self._ask("GET", self.chance.choice(STATUS_PAGES)).ok()

    def job(self):
        query, body, expected = self.chance.choice(self.answers.operations)
        job = self._ask("POST", f"/v1/jobs/{query}", body).ok().headers["Location"]
        while (whole := self._ask("GET", f"{job}/result?wait=50")).status == 409:
            continue
        assert content_of(whole) == expected, query
        part = self._ask("GET", f"{job}/result", headers={"Range": "bytes=9-99"})
        assert part.body == whole.body[9:100], query
        self._ask("DELETE", job).ok()

    def cancelled_job(self):
        job = self._ask("POST", f"/v1/jobs/render?{ENDLESS_QUERY}").ok().headers["Location"]
        assert self._ask("POST", f"{job}/cancel").json()["state"] == "cancelled"
        self._ask("DELETE", job).ok()

    def stored_matrix(self):
        name = f"m{self.seed}"
        for value in self.chance.sample(range(100), 2):
            self._ask("PUT", f"/v1/matrices/{name}", f"{value}\n".encode() * 2000).ok()
            found = self._ask("POST", f"/v1/distance?b=stored:{name}&dtype=f32", b"[[0]]")
            assert (found.array() == value).all()
        self._ask("DELETE", f"/v1/matrices/{name}").ok()

    def bad_request(self):
        method, path, body, status = self.chance.choice(BAD_REQUESTS)
        self._ask(method, path, body).problem(status)

    def not_http(self):
        with contextlib.suppress(ConnectionError):
            self._leave(self.chance.randbytes(200) + b"\r\n\r\n")

    def leave_while_sending(self):
        head = b"POST /v1/distance HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999\r\n\r\n"
        self._leave((head + b"1,2\n" * 9999)[:self.chance.choice([20, len(head), 30000])])

    def leave_while_waiting(self):
        self._leave(f"GET /v1/render?{ENDLESS_QUERY} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())

    def leave_while_reading(self):
        self._leave(f"GET {LARGE_RESULT} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode(), 5000)

    WEIGHTS = {operation: 30, page: 30, status: 4, job: 4, cancelled_job: 2, stored_matrix: 2,
               bad_request: 15, not_http: 2, leave_while_sending: 5, leave_while_waiting: 5,
               leave_while_reading: 3}

    def run(self, deadline):
        """Counts its visits by kind, and what went wrong."""
        visits, faults = collections.Counter(), collections.Counter()
        while time.monotonic() < deadline:
            visit, = self.chance.choices(list(self.WEIGHTS), list(self.WEIGHTS.values()))
            visits[visit.__name__] += 1
            try:
                visit(self)
            except (AssertionError, OSError, ValueError, http.client.HTTPException) as fault:
                faults[f"{visit.__name__}: {fault!r}"] += 1
                self.connection.close()
                if self.daemon.process.poll() is not None:
                    break
        self.connection.close()
        return visits, faults


def sample(daemon):
    assert daemon.process.poll() is None, daemon.log()[-4000:]
    return Sample(usage.resident_mib(daemon.process), usage.threads(daemon.process),
                  usage.descriptors(daemon.process))


def medians_by_quarter(samples):
    size = len(samples) // 4
    return [Sample(*map(statistics.median, zip(*samples[at * size:(at + 1) * size])))
            for at in range(4)]


def growth_allowed_mib(start_mib, seconds):
    warming_up = seconds / 4 < WARM_UP_SECONDS
    return max(start_mib * GROWTH_ALLOWED, GROWTH_ALLOWED_MIB) + warming_up * WARM_UP_MIB


def load(daemon, answers, seconds, connections):
    deadline, samples = time.monotonic() + seconds, []
    with ThreadPoolExecutor(connections) as pool:
        clients = [pool.submit(Client(daemon, answers, seed).run, deadline)
                   for seed in range(connections)]
        while time.monotonic() < deadline or len(samples) < 4:
            samples.append(sample(daemon))
            time.sleep(0.25)
    visits, faults = (sum(counters, collections.Counter())
                      for counters in zip(*(client.result() for client in clients)))
    return visits, faults, medians_by_quarter(samples)


def soak(daemon, seconds, connections):
    answers = Answers(daemon)
    before = sample(daemon)
    visits, faults, quarters = load(daemon, answers, seconds, connections)
    print(f"{sum(visits.values())} visits in {seconds:g} s from {connections} connections on "
          f"{DEVICES}: {json.dumps(dict(visits.most_common()))}")

    def is_at_rest():
        now = sample(daemon)
        return now.threads <= before.threads and now.descriptors <= before.descriptors

    with contextlib.suppress(AssertionError):
        wait_until(is_at_rest, 60)
    rows = {"before": before, **{f"quarter {n + 1}": each for n, each in enumerate(quarters)},
            "at rest": sample(daemon)}
    for name, each in rows.items():
        print(f"{name:10} {each.memory_mib:7.1f} MiB {each.threads:5.0f} threads "
              f"{each.descriptors:5.0f} descriptors")

    growth = quarters[3].memory_mib - quarters[1].memory_mib
    allowed = growth_allowed_mib(quarters[1].memory_mib, seconds)
    print(f"memory grew by {growth:.0f} MiB after the second quarter, of {allowed:.0f} allowed")
    if growth > allowed:
        faults["memory grew between the second quarter and the last"] += 1
    if not is_at_rest():
        faults["threads or descriptors were not given back"] += 1
    return faults


def main(seconds, connections=256):
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(folder)
        try:
            faults = soak(daemon, float(seconds), int(connections))
        finally:
            daemon.stop()
    for fault, count in faults.most_common(20):
        print(f"FAULT, {count} times: {fault}")
    print("failed" if faults else "passed")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if 2 <= len(sys.argv) <= 3 else __doc__)
