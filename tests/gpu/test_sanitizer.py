"""Every kernel under each of compute-sanitizer's tools, which must find nothing."""

import os
import re
import shutil
import signal

import pytest

from harness import ONE_DEVICE
from workload import content_of, operations

SANITIZER = shutil.which("compute-sanitizer", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")

# Odd sizes, so that blocks and tiles overhang. A new kernel gets a line here, or in workload.py.
SIZE = "width=67&height=35&iterations=300&cycle=20"
PAIR = "a=random:131x37:1&b=random:259x37:2"
QUERIES = [
    f"render?{SIZE}&precision=f32&shading=distance&samples=3",
    f"render?{SIZE}&precision=f64&format=npy&field=distance&shortcuts=off",
    f"render?{SIZE}&re=-1.999999999986535470632318380618&im=0&span=2e-22",
    f"render?{SIZE}&julia=0,1&re=0&im=0&span=1e-20&format=npy",
    f"render?{SIZE}&formula=burning-ship,celtic&shading=relief",
    f"render?{SIZE}&formula=tricorn:3&julia=0.3,0.5&precision=f64",
    f"render?{SIZE}&formula=buffalo,burning-ship&precision=perturb",
    f"render?{SIZE}&formula=celtic:5,tricorn&precision=perturb&shading=distance&stretch=2,30",
    f"render?{SIZE}&re=-1.9&im=0&span=1e-9000",  # long enough for the FFT
    f"render?{SIZE}&re=0&im=1&span=1e-60&precision=fast",
    f"render?{SIZE}&formula=burning-ship&re=-2&im=0&span=1e-20&precision=fast&shading=relief",
    "render?width=67&height=35&iterations=auto:8&cycle=20&crop=3,5,61,27&samples=3",
    "render?width=67&height=35&iterations=auto:8&formula=burning-ship&coloring=distance",
    f"render?{SIZE}&format=jpeg",
    f"render?{SIZE}&bits=16&coloring=histogram&shading=slopes&differences=central&samples=2",
    f"render?{SIZE}&format=exr&coloring=stripes&waves=h:9,s:7,b:5",
    *(f"render?{SIZE}&interior=transparent&jitter=on&value=log(z*distance)&{more}"
      for more in ["samples=2", "bits=16", "format=exr"]),
    f"movie?{SIZE}&span=1&frames=7&resample=on&format=png&interior=transparent&value=count/9",
    f"render?{SIZE}&re=0&im=1&span=1e-30&coloring=trap&trap=z-c/2",
    f"render?{SIZE}&formula=newton&coloring=root",
    f"render?{SIZE}&formula=sine&bailout=off&shading=relief",
    f"movie?{SIZE}&span=1&seconds=1&fps=2",
    f"movie?{SIZE}&span=1&seconds=1&fps=2&resample=on&spin=50",
    f"movie?{SIZE}&span=1&frames=7&resample=on&format=exr&shading=relief",
    f"render?{SIZE}&projection=exponential&span=0.5&format=exr",
    *(f"distance?{PAIR}&{more}" for more in [
        "metric=cosine", "metric=minkowski&p=3", "dtype=f64&metric=chebyshev", "k=5",
        "k=200&dtype=f64", "metric=dot&k=5", "metric=braycurtis", "metric=canberra"]),
    "distance?a=random:1x5&b=random:40001x5:1&k=9",
    "distance?a=random:131x2&condensed=on&metric=haversine",
    "saxpy?a=random:33x31&b=random:33x31:1&dtype=f64",
]


@pytest.mark.skipif(not SANITIZER, reason="compute-sanitizer is not installed")
@pytest.mark.skipif(not ONE_DEVICE.startswith("cuda"), reason="needs a GPU")
@pytest.mark.parametrize("tool", ["memcheck", "racecheck", "initcheck", "synccheck"])
def test_the_kernels_are_clean_and_agree_with_the_cpu(start_daemon, tmp_path, tool):
    pid_file = tmp_path / "pid"
    wrapper = [SANITIZER, f"--tool={tool}", "--error-exitcode=9", "--target-processes=all",
               "sh", "-c", 'echo $$ >"$0"; exec "$@"', pid_file]
    cpu = start_daemon(devices="cpu")
    gpu = start_daemon(devices=ONE_DEVICE, wrapper=wrapper, hang_seconds=300, log_level="notice")
    try:
        for query, body in [*operations(), *((query, None) for query in QUERIES)]:
            found, expected = (content_of(each.post(f"/v1/{query}", body)) for each in (gpu, cpu))
            assert found == expected, query
    finally:
        os.kill(int(pid_file.read_text()), signal.SIGTERM)  # the daemon, so that the tool sums up
        assert gpu.process.wait(60) == 0, gpu.log()[:4000]
    assert re.search(r"SUMMARY: 0 (errors|hazards)", gpu.log()), gpu.log()[:4000]
