"""A quicker run on a GPU, whose driver makes only a few contexts a second however many
cores ask. With TEST_SAMPLE=K/N, a test may start a process of its own on the GPU only if it is in
the Kth of N shares. Tests that use a shared daemon, or the CPU, all run."""

import os
import zlib

import pytest

SHARE, SHARES = map(int, os.environ.get("TEST_SAMPLE", "0/1").split("/"))

is_in_sample = True


def before_starting(words):
    if not is_in_sample and any("cuda" in str(word) for word in words):
        pytest.skip("it starts a process on the GPU, and is not in the sample")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    global is_in_sample
    is_in_sample = zlib.crc32(item.nodeid.encode()) % SHARES == SHARE % SHARES


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(fixturedef):
    global is_in_sample
    of_the_test = is_in_sample
    is_in_sample |= fixturedef.scope != "function"
    yield
    is_in_sample = of_the_test
