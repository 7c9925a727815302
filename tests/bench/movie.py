"""Zooms from the home view to kf-5e113, and resampled to kf-1e50, as y4m over HTTP."""

import math

import numpy as np

from common import PLACES, Client, time_ms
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


def run(bench):
    width, height, seconds = (1920, 1080, 10) if bench.on_gpu else (480, 270, 1)
    place = {name: PLACES["kf-5e113"][name] for name in ("re", "im", "span")}
    easy = dict(re=3, span=1, from_span=1, iterations=1, cycle=1)

    def frames_a_second(client, seconds, **params):
        def fetch():
            client.fetch("/v1/movie", width=width, height=height, seconds=seconds, **params)

        return 30 * seconds / (time_ms(fetch) / 1e3)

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
