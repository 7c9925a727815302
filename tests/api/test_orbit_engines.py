"""Choosing an orbit's engine and threads. tests/unit/test_orbit_engines.c checks their points."""

import pytest

from exact import CASES
from harness import FAULTY_PROGRAM, operate, run

TINY = dict(width=16, height=9, format="npy", field="smooth", cycle=1)
VIEWS = [CASES["flake"]["view"] | TINY,
         TINY | dict(re="1e-700", im=1, span="1e-700", iterations=9000),
         TINY | dict(julia="1e-200,1", re=0, im=0, span="1e-90", iterations=2000)]


def frames(daemon):
    return [daemon.get("/v1/render", **view).ok().body for view in VIEWS]


@pytest.mark.parametrize("engine", ["gmp", "avx2", "ifma", "fft"])
def test_engines_change_nothing(daemon, start_daemon, engine):
    if b"lacks" in run("check-config", "--orbit-engine", engine).stderr:
        pytest.skip(f"this processor cannot run {engine}")
    assert frames(start_daemon(orbit_engine=engine)) == frames(daemon)


@pytest.mark.threads
def test_an_orbit_by_fft_outlives_its_device(start_daemon, daemon):
    view = VIEWS[1]
    place = {key: view[key] for key in ["re", "im", "span", "iterations"]}
    faulty = start_daemon(program=FAULTY_PROGRAM, devices="failing:2,cpu", orbit_engine="fft")
    assert faulty.get("/v1/orbit", **place, wait=50).ok().json()["ready"]
    failing, other = faulty.get("/v1/devices").json()["devices"]
    assert failing["state"] == "failed" and other["tiles"] > 1
    assert faulty.get("/v1/render", **view).ok().body == daemon.get("/v1/render", **view).ok().body


def test_an_orbit_goes_on_when_every_device_refuses_the_fft(start_daemon, daemon):
    faulty = start_daemon(program=FAULTY_PROGRAM, devices="refusing,refusing", orbit_engine="fft")
    frame = faulty.get("/v1/render", **VIEWS[1]).ok().body
    assert frame == daemon.get("/v1/render", **VIEWS[1]).ok().body
    assert "goes on without the engine fft" in faulty.log()
    assert {device["state"] for device in faulty.get("/v1/devices").json()["devices"]} == {"ready"}


@pytest.mark.threads
def test_helper_threads_change_nothing():
    view = TINY | dict(re="1e-2500", im=1, span="1e-2500", iterations=9000)
    assert (operate("render", devices="cpu", orbit_threads=3, **view) ==
            operate("render", devices="cpu", orbit_threads=1, **view))


@pytest.mark.parametrize("command", [["check-config"], ["render", "-o", "-"], ["minibrot"]])
def test_an_unknown_engine_is_refused_with_those_that_exist(command):
    done = run(*command, "--orbit-engine", "abacus")
    assert done.returncode and b"one of auto, gmp" in done.stderr and b"abacus" in done.stderr
