"""Quicker runs, which leave out some of the tests.

A GPU's driver makes only a few contexts a second, however many cores ask. With TEST_SAMPLE=K/N, a
test may start a process of its own on the GPU only if it is in the Kth of N shares. Tests that use
a shared daemon, or the CPU, all run.

With TEST_CASES=N, every test of tests/api runs, but with at most N of its parametrised cases."""

import collections
import os
import zlib

import pytest

SHARE, SHARES = map(int, os.environ.get("TEST_SAMPLE", "0/1").split("/"))
MOST_CASES = int(os.environ.get("TEST_CASES") or 0)

is_in_sample = True


def before_starting(words):
    if not is_in_sample and any("cuda" in str(word) for word in words):
        pytest.skip("it starts a process on the GPU, and is not in the sample")


def pytest_collection_modifyitems(config, items):
    if not MOST_CASES:
        return
    cases = collections.defaultdict(list)
    for item in items:
        if item.path.parent.name == "api":
            cases[item.path, item.originalname].append(item)
    left_out = set()
    for its in cases.values():
        left_out |= set(its) - {its[n * len(its) // MOST_CASES] for n in range(MOST_CASES)}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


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
