"""HTTP by hand, for clients that are slow, rude or wrong; and what the server says of itself."""

import http.client
import socket

from harness import Reply, wait_until

# Pictures: one that is quick, one that never ends, and two whose bytes no buffer holds.
SMALL = "width=16&height=9&iterations=50"
ENDLESS = "re=0&im=0&span=0.01&width=8&height=8&shortcuts=off&iterations=1e12"
HUGE_NPY = "width=20000&height=20000&iterations=1&format=npy"
HUGE_PNG = "width=40000&height=1000000&iterations=20&re=1&im=1&span=0.5&dither=on"

# A client-timeout to wait out. A busy machine can lose a shorter one between connect and send.
SHORT_TIMEOUT = 2


class Wire:
    def __init__(self, daemon, first_bytes=b""):
        self.socket = socket.create_connection(("127.0.0.1", daemon.port), timeout=120)
        self.send(first_bytes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)

    def response(self):
        """Its head is read, and its body is not."""
        response = http.client.HTTPResponse(self.socket)
        response.begin()
        return response

    def reply(self):
        return Reply(self.response())


def head(method, target, *headers, version="1.1"):
    lines = [f"{method} {target} HTTP/{version}", "Host: localhost", *headers, "", ""]
    return "\r\n".join(lines).encode()


def ask(daemon, query, **options):
    """Asks for a picture, and does not wait."""
    return Wire(daemon, head("GET", f"/v1/render?{query}", **options))


def metrics(daemon, **options):
    lines = daemon.get("/metrics", **options).ok().body.decode().splitlines()
    samples = (line.removeprefix("mandeld_").rpartition(" ") for line in lines if line[0] != "#")
    return {name: float(value) for name, _, value in samples}


def await_queue(daemon, requests, **options):
    wait_until(lambda: metrics(daemon, **options)["queue_requests"] == requests)


def await_log(daemon, text):
    """The first line with this text. A request is logged after its reply has left."""
    return wait_until(lambda: [line for line in daemon.log().splitlines() if text in line])[0]
