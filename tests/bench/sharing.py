"""Eight eighths of one card against one eighth. Frames have an eighth of 1080p's pixels, so that
each share has as much to do as a whole card would. Shares have one memory and one link between
them, so this says nothing of transfers."""

import functools

import numpy as np

from common import PLACES, Client, harness, median_ms, time_ms
from first_frame import VIEWS
from matrices import npy

SMALL, LARGE = dict(width=680, height=382), dict(width=1360, height=764)
INTERIOR = dict(re=0, im=0, span=0.01, shortcuts="off")
MINIBROT = dict(re=-1.7549, im=0.03, span=0.12, iterations=100000, shortcuts="off")
LETHAL, SPIDER = VIEWS["lethal_weapon"], VIEWS["golden_spider"]
ZOOM = LETHAL | dict(width=480, height=270, from_span="4e-57", seconds=1, fps=10, cycle=1000)
QUERIES = np.random.default_rng(0).random((1000, 128), np.float32)


def render(view):
    return "/v1/render", None, view


# Its name, its request, and how many times sooner it must be.
WORK = [
    ("the interior, 100,000 iterations, 680×382",
     render(INTERIOR | SMALL | dict(iterations=100000)), 7),
    ("the interior, 10,000 iterations, 1700²",
     render(INTERIOR | dict(width=1700, height=1700, iterations=10000)), 7),
    ("lethal_weapon, 1360×764", render(LETHAL | LARGE), 6.5),
    ("lethal_weapon, 680×382", render(LETHAL | SMALL), 4.5),
    ("golden_spider, 680×382", render(SPIDER | SMALL), 4.5),
    ("kf-5e227, 680×382", render(PLACES["kf-5e227"] | SMALL), None),
    ("a minibrot below the middle, 1360×764", render(MINIBROT | LARGE), None),
    ("the same as a poster, 5440×3056", render(MINIBROT | dict(width=5440, height=3056)), None),
    ("home, 680×382, which is easy", render(SMALL), 0.9),
    ("10 frames of a zoom, 480×270", ("/v1/movie", None, ZOOM), None),
    ("the same with resample=on", ("/v1/movie", None, ZOOM | dict(resample="on")), 7),
    ("k=10 for 1,000 against a stored 1,000,000 × 128",
     ("/v1/distance", npy(QUERIES), dict(b="stored:corpus", k=10)), 7),
    ("the same for 100", ("/v1/distance", npy(QUERIES[:100]), dict(b="stored:corpus", k=10)), None),
    ("distance within a stored 2,048 × 65,536",
     ("/v1/distance", None, dict(a="stored:wide")), None),
    ("that matrix times its transpose",
     ("/v1/matmul", None, dict(a="stored:wide", b="stored:wide", transpose="b")), None),
]
OR_SLOWEST_SAMPLE = {"lethal_weapon, 680×382", "golden_spider, 680×382"}
UNEVEN = ["lethal_weapon, 1360×764", "k=10 for 1,000 against a stored 1,000,000 × 128"]


def prepare(daemon):
    daemon.request("PUT", "/v1/matrices/corpus", a="random:1000000x128:1").ok()
    daemon.request("PUT", "/v1/matrices/wide", a="random:2048x65536:1").ok()
    return Client(daemon.port)


def warm_ms(client, request):
    path, body, params = request
    fetch = functools.partial(client.fetch, path, body, **params)
    return median_ms(fetch, 0.2, least=1 if path == "/v1/movie" else 3)


def slowest_sample_ms(client, view):
    """Halves the crop again and again, keeping the slower half. So it may fall short."""
    def ms_of(crop):
        text = ",".join(map(str, crop))
        return min(time_ms(lambda: client.fetch("/v1/render", crop=text, cycle=1, **view))
                   for _ in range(2))

    x, y, width, height = 0, 0, view["width"], view["height"]
    while width * height > 1:
        across, down = (width // 2, 0) if width > height else (0, height // 2)
        x, y, width, height = max((x, y, across or width, down or height),
                                  (x + across, y + down, width - across, height - down), key=ms_of)
    return ms_of((x, y, 1, 1))


def run(bench):
    card = bench.devices.split(",")[0].partition("/")[0]
    eighths = [f"{card}/{k}of8" for k in range(1, 9)]
    if not card.startswith("cuda") or harness.run("devices", "--devices", eighths[0]).returncode:
        return bench.skip("eight eighths of a card", "needs a GPU, and CUDA 12.4 or later")

    with bench.daemon(devices=eighths[0]) as daemon:
        client = prepare(daemon)
        one = {name: warm_ms(client, request) for name, request, _ in WORK}
    with bench.daemon(devices=",".join(eighths)) as daemon:
        client = prepare(daemon)
        for name, request, target in WORK:
            eight, note = warm_ms(client, request), ""
            if name in OR_SLOWEST_SAMPLE:
                slowest = slowest_sample_ms(client, request[2])
                target = min(target, round(one[name] / slowest, 2))
                note = f"; its slowest sample {slowest:.3g}"
            bench.report(name, one[name] / eight, f"× ({one[name]:.4g} ms, {eight:.3g}{note})",
                         at_least=target)
    with bench.daemon(devices=f"{card}/1of2,{eighths[6]},{eighths[7]}") as daemon:
        client = prepare(daemon)
        sizes = [device["processors"] for device in daemon.get("/v1/devices").json()["devices"]]
        for name, request, _ in WORK:
            if name in UNEVEN:
                bench.report(f"a half and two eighths: {name}",
                             one[name] / warm_ms(client, request), "×",
                             multiprocessors=sum(sizes) / sizes[-1])
