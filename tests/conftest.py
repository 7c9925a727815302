import subprocess

import pytest

import sampling
from harness import Daemon

# `make test` installs them, but a machine that runs a bundle may lack them.
OPTIONAL_PACKAGES = {"gmpy2", "hypothesis", "mpmath", "scipy"}


class Module(pytest.Module):
    """A file of tests, which is skipped if it imports an optional package that is missing."""

    def collect(self):
        try:
            return super().collect()
        except self.CollectError as error:
            cause = error.__cause__
            if isinstance(cause, ModuleNotFoundError) and cause.name in OPTIONAL_PACKAGES:
                pytest.skip(f"{self.name} needs {cause.name}", allow_module_level=True)
            raise


def pytest_pycollect_makemodule(module_path, parent):
    return Module.from_parent(parent, path=module_path)


def pytest_configure(config):
    config.pluginmanager.register(sampling)


def pytest_runtest_logreport(report):
    """A run that is cut short, as on a rented GPU, never prints its summary."""
    if report.failed:
        crash = getattr(report.longrepr, "reprcrash", "")
        print(f"\n{report.nodeid} failed at {crash}", flush=True)


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    """One daemon with default settings, shared by the tests that do it no harm."""
    shared = Daemon(tmp_path_factory.mktemp("daemon"))
    yield shared
    assert shared.process.poll() is None, shared.log()[-4000:]
    shared.stop()


@pytest.fixture
def start_daemon(tmp_path):
    """Starts daemons with settings of the test's own, and stops them afterwards."""
    started = []

    def start(folder=None, **settings):
        started.append(Daemon(folder or tmp_path / f"daemon{len(started)}", **settings))
        return started[-1]

    yield start
    try:
        for each in started:
            each.stop()
    finally:
        for each in started:
            each.kill()


@pytest.fixture
def small_disk(tmp_path):
    """A real file system of 2 MiB."""
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk]).returncode:
        pytest.skip("mounting a file system needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)
