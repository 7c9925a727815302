"""Zooms from the home view to kf-5e113, and resampled to kf-1e50, as y4m over HTTP; and the default
mp4 beside the release's."""

import math
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from common import PLACES, Client, harness, time_ms
from usage import peak_mib

FPS = 60


def resampling_speed(bench, client, zoom):
    """With samples=3, every 60th frame stands for those around it."""
    def seconds_for(**params):
        return time_ms(lambda: client.fetch("/v1/movie", **zoom | params)) / 1e3

    preparing = min(seconds_for(frames=0) for _ in range(2))
    supersampled = preparing + FPS * (seconds_for(samples=3, fps=1) - preparing)
    resampled = seconds_for(resample="on")
    bench.report(f"resample=on against samples=3, {zoom['seconds'] * FPS} frames to kf-1e50",
                 supersampled / resampled, f"× ({supersampled:.1f} s, {resampled:.1f} s)",
                 at_least=5)


def resampling_quality(bench, daemon, zoom):
    def luma(frame, **params):
        y4m = daemon.get("/v1/movie", frames=frame, **zoom | params).ok().body
        return np.frombuffer(y4m, np.uint8, zoom["width"] * zoom["height"],
                             y4m.index(b"FRAME\n") + 6).astype(float)

    errors = []
    for frame in np.linspace(200, zoom["seconds"] * FPS - 1, 4, dtype=int):
        fine = luma(frame, samples=4)
        errors.append([np.square(luma(frame, resample=each) - fine).mean()
                       for each in ("on", "off")])
    ours, plain = np.sqrt(np.mean(errors, axis=0))
    bench.report(f"resample=on, {zoom['height']} rows: RMS difference in luma from samples=4", ours,
                 "levels", at_most=plain, with_samples_1=plain)


def command(bench, zoom, output, program=harness.PROGRAM):
    return [program, "movie", *(f"{name}={value}" for name, value in zoom.items()), "--devices",
            bench.devices, "-o", output]


def psnr(bench, zoom, mp4, program):
    """Against the frames that the same program draws."""
    with subprocess.Popen(command(bench, zoom, "-", program), stdout=subprocess.PIPE) as exact:
        done = subprocess.run(["ffmpeg", "-i", mp4, "-i", "-", "-lavfi", "psnr", "-f", "null", "-"],
                              stdin=exact.stdout, capture_output=True, text=True, check=True)
    return float(re.search(r"average:(\S+)", done.stderr)[1])


def mp4_beside_release(bench, zoom, folder):
    def measure(program, mp4):
        line = command(bench, zoom, mp4, program)
        ms = time_ms(lambda: subprocess.run(line, check=True, stderr=subprocess.DEVNULL))
        return ms, mp4.stat().st_size, psnr(bench, zoom, mp4, program)

    ms, size, quality = measure(harness.PROGRAM, folder / "ours.mp4")
    then_ms, then_size, then_quality = measure(harness.RELEASE_PROGRAM, folder / "release.mp4")
    name = f"the default mp4, {zoom['height']} rows"
    bench.report(f"{name}: {ms / 1e3:.1f} s, the release {then_ms / 1e3:.1f}", ms / then_ms, "×",
                 at_most=0.5 if bench.on_gpu else None)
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


def mp4_targets(bench, zoom):
    if not shutil.which("ffmpeg"):
        return bench.skip("the default mp4", "needs ffmpeg")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        mp4_beside_release(bench, zoom, folder)
        memory = watch(bench, zoom, folder / "short")[2]
        gap, disk, longer = watch(bench, zoom | dict(seconds=3 * zoom["seconds"]), folder / "long")
    bench.report("an mp4: the most work that a kill would lose", gap, "s", at_most=30)
    bench.report("an mp4: the most disk held, beside the result", round(disk, 2), "×", at_most=2)
    bench.report("an mp4: peak memory's growth with 3 times the frames", longer - memory, "MiB",
                 at_most=64)


def run(bench):
    width, height, seconds = (1920, 1080, 10) if bench.on_gpu else (480, 270, 1)
    place = {name: PLACES["kf-5e113"][name] for name in ("re", "im", "span")}
    easy = dict(re=3, span=1, from_span=1, iterations=1, cycle=1)

    def frames_a_second(client, seconds, **params):
        def fetch():
            client.fetch("/v1/movie", width=width, height=height, seconds=seconds, **params)

        return 30 * seconds / (time_ms(fetch) / 1e3)

    # Long enough to fill four segments.
    mp4_targets(bench, {name: PLACES["kf-1e14"][name] for name in ("re", "im", "span")} |
                dict(width=width, height=height, seconds=20, fps=FPS, resample="on",
                     shading="relief", iterations=5000, cycle=300))

    with bench.daemon() as daemon:
        client = Client(daemon.port)
        frames_a_second(client, 1, **easy)
        ceiling = frames_a_second(client, seconds, **easy)
        for limit in "auto", PLACES["kf-5e113"]["iterations"]:
            bench.report(f"home to kf-5e113, {width}×{height}, iterations={limit}",
                         frames_a_second(client, seconds, iterations=limit, **place), "frames/s",
                         at_least=120 if bench.on_gpu else None, with_no_iterating=ceiling)

        before = peak_mib(daemon.process)
        frames_a_second(client, 5 * seconds, **easy)
        bench.report("peak memory's growth with 5 times the frames",
                     peak_mib(daemon.process) - before, "MiB", at_most=64)

        zoom = {name: PLACES["kf-1e50"][name] for name in ("re", "im", "span")}
        octaves = round(math.log2(4 / float(zoom["span"])))
        zoom |= dict(width=width, height=height, seconds=octaves, fps=FPS)
        resampling_quality(bench, daemon, zoom)
        if not bench.on_gpu:
            return bench.skip("resample=on against samples=3", "needs a GPU")
        resampling_speed(bench, client, zoom)
