"""A device that cannot work is found at the start, and `auto` does without it."""

import os

import pytest

from harness import FAULTY_PROGRAM, ONE_DEVICE, operate, picture_of, pixels_of, run
from jobs import SMALL
from wire import metrics

pytestmark = pytest.mark.plain

# A GPU is counted but gives no context, as one in another program's exclusive use does.
UNUSABLE_GPU = {"TEST_GPU_COUNT": "1", "CUDA_VISIBLE_DEVICES": ""}

# The driver may use neither compiled kernels nor PTX, as on a card older than the build.
NO_KERNELS = {"CUDA_FORCE_PTX_JIT": "1", "CUDA_DISABLE_PTX_JIT": "1", "CUDA_CACHE_DISABLE": "1"}

needs_gpu = pytest.mark.skipif(not ONE_DEVICE.startswith("cuda"), reason="needs a GPU")


def test_a_device_that_miscounts_is_marked_failed():
    done = run("devices", "--devices", "miscounting,cpu", program=FAULTY_PROGRAM)
    wrong, right = done.stdout.decode().splitlines()
    assert "failed" in wrong and "a picture in f32, got 1 of 1024" in wrong and "ready" in right


@pytest.mark.parametrize("env", [UNUSABLE_GPU, pytest.param(NO_KERNELS, marks=needs_gpu)])
def test_auto_falls_back_from_a_gpu_that_cannot_work(start_daemon, env):
    server = start_daemon(program=FAULTY_PROGRAM, devices="auto", env=env)
    report = server.get("/v1/devices").json()
    assert [device["id"] for device in report["devices"]] == ["cpu"]
    assert "cuda:0: " in report["fallback"] and report["fallback"] in server.log()
    assert metrics(server)["cpu_fallback"] == 1
    assert (server.get("/v1/render", **SMALL).pixels() ==
            pixels_of(operate("render", "cpu", **SMALL))).all()


@pytest.mark.parametrize("devices, status", [("auto", 0), ("cuda", 1), ("cuda:0", 1)])
def test_only_auto_falls_back_and_it_says_why(devices, status):
    done = run("render", "width=8", "height=8", "--devices", devices, "-o", "-",
               program=FAULTY_PROGRAM, env=os.environ | UNUSABLE_GPU)
    assert done.returncode == status and b"cuda:0: " in done.stderr
    assert (b"running on the CPU" in done.stderr) == (status == 0)


@pytest.mark.parametrize("device", ["cuda:0/0of8", "cuda:0/9of8", "cuda:0/1of65", "cuda:0/1",
                                    "cuda:/1of2", "cuda:0/1of2x", "cuda:0/+1of2", "cuda:0/"])
def test_a_share_that_cannot_be_is_refused(device):
    done = run("check-config", "--devices", device)
    assert done.returncode == 2 and b"cuda:0/KofN" in done.stderr and device.encode() in done.stderr


def test_a_share_is_well_spelt():
    assert run("check-config", "--devices", "cuda:0/1of1,cuda:12/64of64,cpu").returncode == 0


@needs_gpu
def test_shares_of_a_card_draw_the_same_pixels(start_daemon, daemon):
    card = ONE_DEVICE.partition("/")[0]
    if b"needs" in run("devices", "--devices", f"{card}/1of2").stderr:
        pytest.skip("needs CUDA 12.4 or later")
    shared = start_daemon(devices=f"{card}/1of2,{card}/4of4")
    half, quarter = shared.get("/v1/devices").json()["devices"]
    assert half["name"].endswith("share 1 of 2") and half["state"] == quarter["state"] == "ready"
    view = dict(re=-0.745, im=0.113, span=0.05, iterations=100000, shortcuts="off", width=800)
    assert (picture_of(shared.get("/v1/render", **view).ok().body) ==
            picture_of(daemon.get("/v1/render", **view).ok().body))
