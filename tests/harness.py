"""Runs the real program as its users do. TEST_BUILD and TEST_DEVICES say which, and on what."""

import http.client
import io
import json
import os
import re
import subprocess
import time
import urllib.parse
from pathlib import Path

import numpy as np
from PIL import Image

import sampling

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TEST_BUILD", ROOT / "build"))
PROGRAM = BUILD / "mandeld"
FAULTY_PROGRAM = BUILD / "mandeld-faulty"
RELEASE_PROGRAM = Path(os.environ.get("RELEASE_PROGRAM") or BUILD / "mandeld-release")
DEVICES = os.environ.get("TEST_DEVICES", "cpu")
ONE_DEVICE = DEVICES.split(",")[0]
HUNG_SECONDS = 900  # ThreadSanitizer makes some work a hundred times slower

Image.MAX_IMAGE_PIXELS = None

# No test or benchmark finds another's orbits, or leaves any in a real cache, unless it asks to.
os.environ["CACHE_DIRECTORY"] = "off"


def pixels_of(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def picture_of(png):
    """Its pixels and its query. Its bytes also depend on which device compressed each strip."""
    return pixels_of(png).tobytes(), Image.open(io.BytesIO(png)).text["mandeld"]


def array_of(npy):
    return np.load(io.BytesIO(npy))


def multipart(files):
    """A request body, and its content type."""
    boundary = "5f1c0e7d9b3a48c2"
    parts = [f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"; filename="f"'
             '\r\n\r\n'.encode() + content + b"\r\n" for name, content in files.items()]
    return (b"".join(parts) + f"--{boundary}--\r\n".encode(),
            f"multipart/form-data; boundary={boundary}")


def run(*words, program=PROGRAM, **options):
    """Runs a command to its end, whatever its exit status."""
    sampling.before_starting(words)
    return subprocess.run([program, *map(str, words)], capture_output=True, timeout=HUNG_SECONDS,
                          **options)


def operate(operation, devices=DEVICES, program=PROGRAM, **params):
    """The result of an operation on the command line, which must succeed."""
    pairs = [f"{name.replace('_', '-')}={value}" for name, value in params.items()]
    done = run(operation, *pairs, "--devices", devices, "-o", "-", program=program)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def wait_until(condition, seconds=30):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return value


class Reply:
    def __init__(self, response):
        self.status, self.headers, self.body = response.status, response.headers, response.read()

    def ok(self):
        assert 200 <= self.status < 300, self.body[:500]
        return self

    def json(self):
        return json.loads(self.body)

    def pixels(self):
        return pixels_of(self.ok().body)

    def array(self):
        return array_of(self.ok().body)

    def problem(self, status):
        """The `detail` of an error, which must have this status."""
        assert self.status == status, self.body[:500]
        assert self.headers["Content-Type"] == "application/problem+json"
        return self.json()["detail"]


class Daemon:
    """`mandeld serve` on a free loopback port, with its state and log in `folder`."""

    def __init__(self, folder, program=PROGRAM, env=None, wrapper=(), **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log_path = self.folder / "log"
        defaults = {"listen": "127.0.0.1:0", "devices": DEVICES, "state_dir": self.folder / "state"}
        flags = [f"--{key.replace('_', '-')}={value}"
                 for key, value in (defaults | settings).items()]
        sampling.before_starting(flags)
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen([*wrapper, program, "serve", *flags], stdout=log,
                                            stderr=log, env=os.environ | (env or {}))
        self.port = int(wait_until(self._announced_port, 120))
        self.url = f"http://127.0.0.1:{self.port}"

    def _announced_port(self):
        alive = self.process.poll() is None
        found = re.search(r"http://\S+:(\d+)/", self.log())
        assert alive or found, self.log()
        return found and found[1]

    def log(self):
        return self.log_path.read_text(errors="replace")

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=HUNG_SECONDS)

    def request(self, method, path, body=None, headers=None, **params):
        query = urllib.parse.urlencode({k.replace("_", "-"): v for k, v in params.items()})
        connection = self.connect()
        try:
            connection.request(method, f"{path}?{query}" if query else path, body, headers or {})
            return Reply(connection.getresponse())
        finally:
            connection.close()

    def get(self, path, **params):
        return self.request("GET", path, **params)

    def post(self, path, body=None, **params):
        return self.request("POST", path, body, **params)

    def post_json(self, path, document):
        return self.post(path, json.dumps(document), headers={"Content-Type": "application/json"})

    def post_files(self, path, files, **params):
        body, content_type = multipart(files)
        return self.post(path, body, headers={"Content-Type": content_type}, **params)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self, expected_status=0):
        """Ends it if it still runs. Sanitizers report through the exit status."""
        if self.process.poll() is None:
            self.process.terminate()
            try:
                assert self.process.wait(60) == expected_status, self.log()[-4000:]
            finally:
                self.kill()
