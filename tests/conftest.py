import pytest

from harness import Daemon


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
