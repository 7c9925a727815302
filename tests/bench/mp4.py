"""The default mp4 of a 1080p zoom beside the release's, and what a long one holds or could lose."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from common import PLACES, harness
from usage import peak_mib

GPU_ZOOM = {name: PLACES["kf-1e14"][name] for name in ("re", "im", "span")} | dict(
    seconds=20, fps=60, resample="on", shading="relief", iterations=5000, cycle=300)

# A CPU resamples far more slowly than x264 encodes. It gets plain frames with much detail for few
# iterations: the spiral around a Julia set's fixed point.
CPU_ZOOM = {"julia": "-0.4,0.65", "re": -0.3858, "im": 0.3669, "from-span": 0.8, "span": 0.1,
            "seconds": 3, "fps": 60, "iterations": 100, "cycle": 1, "precision": "f32"}


def command(bench, zoom, output, program=harness.PROGRAM):
    return [program, "movie", *(f"{name}={value}" for name, value in zoom.items()), "--devices",
            bench.devices, "-o", output]


def psnr(bench, zoom, mp4, program):
    """Against the frames that the same program draws."""
    with subprocess.Popen(command(bench, zoom, "-", program), stdout=subprocess.PIPE) as exact:
        done = subprocess.run(["ffmpeg", "-i", mp4, "-i", "-", "-lavfi", "psnr", "-f", "null", "-"],
                              stdin=exact.stdout, capture_output=True, text=True, check=True)
    return float(re.search(r"average:(\S+)", done.stderr)[1])


def time_command(line):
    """Seconds on the clock, and of the processors, with ffmpeg's."""
    before = os.times()
    subprocess.run(line, check=True, stderr=subprocess.DEVNULL)
    after = os.times()
    return (after.elapsed - before.elapsed, after.children_user + after.children_system -
            before.children_user - before.children_system)


def beside_release(bench, zoom, folder):
    def measure(program, mp4):
        seconds, cpu = time_command(command(bench, zoom, mp4, program))
        return seconds, cpu, mp4.stat().st_size, psnr(bench, zoom, mp4, program)

    drawing, drawing_cpu = time_command(command(bench, zoom, os.devnull))
    seconds, cpu, size, quality = measure(harness.PROGRAM, folder / "ours.mp4")
    then, then_cpu, then_size, then_quality = measure(harness.RELEASE_PROGRAM, folder / "then.mp4")
    name = f"the default mp4, {zoom['seconds'] * zoom['fps']} frames of 1080p"
    bench.report(f"{name}: {seconds:.1f} s, the release {then:.1f}", seconds / then, "×",
                 at_most=0.5, as_y4m=drawing / then)
    bench.report(f"{name}: {cpu:.1f} s of CPU, the release {then_cpu:.1f}", cpu / then_cpu, "×",
                 as_y4m=drawing_cpu / then_cpu)
    bench.report(f"{name}: size beside the release's", size / then_size, "×", at_most=1.25)
    bench.report(f"{name}: PSNR", quality, "dB", at_least=then_quality)


def watch(bench, zoom, folder):
    """Of one command: the longest time between checkpoints, which is what a kill could lose; the
    most disk that it held, as a multiple of the result; and its peak memory, without ffmpeg's."""
    folder.mkdir()
    saved, saved_at, gap, disk, memory = b"", time.monotonic(), 0, 0, 0
    line = command(bench, zoom, folder / "a.mp4")
    with subprocess.Popen(line, stderr=subprocess.DEVNULL) as ours:
        while ours.poll() is None:
            time.sleep(0.01)
            try:
                disk = max(disk, sum(each.stat().st_size for each in os.scandir(folder)))
                mark = (folder / "a.mp4.checkpoint").read_bytes()
                memory = max(memory, peak_mib(ours))
            except (OSError, TypeError):  # it has not begun, or has just ended
                mark = saved
            gap = max(gap, time.monotonic() - saved_at)
            if mark != saved:
                saved, saved_at = mark, time.monotonic()
    assert ours.returncode == 0
    return gap, disk / (folder / "a.mp4").stat().st_size, memory


def run(bench):
    if not shutil.which("ffmpeg"):
        return bench.skip("the default mp4", "needs ffmpeg")
    zoom = (GPU_ZOOM if bench.on_gpu else CPU_ZOOM) | dict(width=1920, height=1080)
    four_segments = zoom if bench.on_gpu else zoom | dict(width=480, height=270, seconds=17)
    tripled = four_segments | dict(seconds=3 * four_segments["seconds"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        beside_release(bench, zoom, folder)
        memory = watch(bench, four_segments, folder / "short")[2]
        gap, disk, longer = watch(bench, tripled, folder / "long")
    name = f"an mp4 of {tripled['height']} rows"
    bench.report(f"{name}: the most work that a kill would lose", gap, "s", at_most=30)
    bench.report(f"{name}: the most disk held, beside the result", round(disk, 2), "×", at_most=2)
    bench.report(f"{name}: peak memory's growth with 3 times the frames", longer - memory, "MiB",
                 at_most=64)
