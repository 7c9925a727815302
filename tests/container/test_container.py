"""The Containerfile, built by buildah on the base system in CONTAINER_ROOT. It runs in a chroot on
this machine's network, so the daemon is told to listen on loopback."""

import contextlib
import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, Daemon, wait_until
from jobs import SMALL, result_of, submit

VOLUME = "/var/lib/mandeld"
QUICK_BUILD = "MAKE_OPTIONS=ISAS=portable CFLAGS=-O1"


class Image:
    def __init__(self, storage):
        self.command = ["buildah", "--root", storage / "root", "--runroot", storage / "run",
                        "--storage-driver", "vfs"]
        empty = self.buildah("from", "scratch")
        self.buildah("add", empty, os.environ["CONTAINER_ROOT"], "/")
        self.buildah("commit", "--rm", empty, "base")
        self.buildah("build", "--isolation=chroot", "--format=docker", "--tag=mandeld",
                     "--build-arg=TOOLKIT=localhost/base", "--build-arg=BASE=localhost/base",
                     f"--build-arg={QUICK_BUILD}", ROOT)
        self.config = json.loads(self.buildah("inspect", "mandeld"))["Docker"]["config"]
        self.container = self.buildah("from", "localhost/mandeld")

    def buildah(self, *words):
        done = subprocess.run([*self.command, *words], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
        return done.stdout.strip()

    def running(self, words, *options):
        """The command that runs these words in the container."""
        return [*self.command, "run", "--isolation=chroot", *options, self.container, "--", *words]


class Service(Daemon):
    """The image's own command. It answers as a daemon, and sends the token once it has one."""

    def __init__(self, image, volume):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        options = [f"--env=MANDELD_LISTEN=127.0.0.1:{self.port}", f"--volume={volume}:{VOLUME}"]
        self.health_check = image.running(["sh", "-c", image.config["Healthcheck"]["Test"][1]],
                                          *options)
        self.process = subprocess.Popen(image.running(image.config["Cmd"], *options))
        self.volume, self.headers = volume, {}

    def is_healthy(self):
        return subprocess.run(self.health_check, capture_output=True).returncode == 0

    def request(self, method, path, body=None, headers=None, **params):
        return super().request(method, path, body, self.headers | (headers or {}), **params)

    def log_in(self):
        self.headers = {"Authorization": f"Bearer {(self.volume / 'token').read_text().strip()}"}


def innermost(pid):
    """buildah passes on no signals, so they go to the process that it started."""
    children = [child for task in Path(f"/proc/{pid}/task").iterdir()
                for child in (task / "children").read_text().split()]
    return innermost(children[0]) if children else int(pid)


@contextlib.contextmanager
def serving(image, volume):
    service = Service(image, volume)
    try:
        wait_until(lambda: service.process.poll() is not None or service.is_healthy(), 120)
        assert service.process.poll() is None
        yield service
    finally:
        if service.process.poll() is None:
            os.kill(innermost(service.process.pid), signal.SIGTERM)
    assert service.process.wait(60) == 0
    assert not service.is_healthy()


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    built = Image(tmp_path_factory.mktemp("storage"))
    yield built
    built.buildah("rm", "--all")
    built.buildah("rmi", "--all")


@pytest.fixture
def volume(image, tmp_path):
    assert list(image.config["Volumes"]) == [VOLUME]
    os.chown(tmp_path, *map(int, image.config["User"].split(":")))
    return tmp_path


def test_it_has_neither_root_nor_compiler_and_can_write_only_its_volume(image):
    def output(script):
        return subprocess.check_output(image.running(["sh", "-c", script]), text=True).split()

    assert output("id -un; which gcc make nvcc; ls -d /source; true") == ["mandeld"]
    assert output("find /etc /usr /var/lib -type d -writable; true") == [VOLUME]


def test_it_asks_for_a_token_and_keeps_that_and_its_jobs_in_the_volume(image, volume):
    with serving(image, volume) as first:
        first.get("/v1/jobs").problem(401)
        first.log_in()
        job = submit(first, **SMALL)
        pixels = result_of(first, job).pixels()
    token = (volume / "token").stat()
    assert token.st_size > 32 and token.st_mode & 0o077 == 0

    with serving(image, volume) as second:
        second.headers = first.headers
        assert (result_of(second, job).pixels() == pixels).all()


def test_it_has_what_movies_and_products_load(image, volume):
    with serving(image, volume) as service:
        service.log_in()
        assert b"ftyp" in service.get("/v1/movie", format="mp4", seconds=0.2, **SMALL).ok().body
        assert service.get("/v1/matmul", a="[[2]]", b="[[3]]").array().tolist() == [[6]]
