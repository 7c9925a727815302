"""Distances, products and the probe, beside PyTorch, SciPy, NumPy and the transfers alone."""

import re
import subprocess

import numpy as np
from scipy.spatial.distance import cdist

from common import Client, figures, harness, median_ms, time_ms
from matrices import npy
from usage import peak_mib

try:
    import torch
except ImportError:
    torch = None

EXACT = "donot_use_mm_for_euclid_dist"


def uniform(rows, columns, seed=0):
    return np.random.default_rng(seed).random((rows, columns), np.float32)


def on_card(array):
    return torch.from_numpy(array).cuda()


def torch_ms(bench, prepare, least=3):
    """Times the function that `prepare` returns, if PyTorch can run on a GPU that we use."""
    if not (bench.on_gpu and torch and torch.cuda.is_available()):
        return None
    work = prepare()
    return median_ms(lambda: (work(), torch.cuda.synchronize()), 0.1, least)


def phases_ms(client):
    """What the last reply said of the time before its headers left."""
    return {f"its_{name}_phase": float(ms) for name, ms in
            re.findall(r"(prepare|compute);dur=([\d.]+)", client.headers["server-timing"])}


def upload_ms(client, floor, operation, files, **params):
    """Of the request, and of the same bytes each way with nothing behind the server."""
    body = harness.multipart({name: npy(array) for name, array in files.items()})
    size = client.fetch(f"/v1/{operation}", *body, **params)
    return (median_ms(lambda: client.fetch(f"/v1/{operation}", *body, **params)),
            median_ms(lambda: floor.fetch(f"/{size}", *body)))


def measure_distance_request(bench, client, floor):
    points = uniform(10000, 2)

    def host_to_host():
        return torch.cdist(on_card(points), on_card(points), compute_mode=EXACT).cpu()

    ms, http_ms = upload_ms(client, floor, "distance", {"a": points})
    bench.report("distance 10,000 × 2, upload to last byte", ms, at_most=160, HTTP=http_ms,
                 PyTorch_host_to_host=torch_ms(bench, lambda: host_to_host),
                 SciPy=time_ms(lambda: cdist(points, points)))


def measure_distance_kernel(bench, features, target_ms, probed):
    def distances(mode):
        points = on_card(uniform(10000, features))
        return lambda: torch.cdist(points, points, compute_mode=mode)

    ms, = figures("matrix_kernels", bench.devices.split(",")[0], 10000, features)
    arithmetic_ms = 1e8 * features * 2 / (probed["fma"] * 1e6)
    bench.report(f"distance 10,000 × {features}, kernel alone", ms, at_most=target_ms,
                 floor=max(arithmetic_ms, 4e8 / (probed["copy"] * 1e6)),
                 PyTorch_exact=torch_ms(bench, lambda: distances(EXACT)),
                 PyTorch_inexact=torch_ms(bench, lambda: distances("use_mm_for_euclid_dist")))


def measure_search(bench, client, floor, probed):
    points = uniform(100000, 128)

    def search():
        whole = on_card(points)
        return [torch.cdist(part, whole).topk(11, largest=False).indices.cpu()
                for part in whole.split(5000)]

    ms, http_ms = upload_ms(client, floor, "distance", {"a": points}, k=10)
    bench.report("k=10 of 100,000 × 128, upload to last byte", ms, at_most=200, HTTP=http_ms,
                 arithmetic=1e10 * 128 * 2 / (probed["fma"] * 1e6),
                 PyTorch_inexact=torch_ms(bench, lambda: search), **phases_ms(client))
    bench.report("the same, of a random: input", median_ms(
        lambda: client.fetch("/v1/distance", a="random:100000x128", k=10)), at_most=200,
        **phases_ms(client))


def measure_stored(bench, daemon, client, floor):
    def timed(operation, a, **params):
        size = client.fetch(f"/v1/{operation}", a, **params)
        return (median_ms(lambda: client.fetch(f"/v1/{operation}", a, **params), 0.3),
                median_ms(lambda: floor.fetch(f"/{size}", a), 0.2))

    daemon.request("PUT", "/v1/matrices/corpus", a="random:1000000x128:1").ok()
    for queries, target_ms in (1, 1.5), (1000, 25):
        ms, http_ms = timed("distance", npy(uniform(queries, 128)), b="stored:corpus", k=10)
        bench.report(f"k=10 for {queries:,} against a stored 1,000,000 × 128", ms,
                     at_most=target_ms, HTTP=http_ms, **phases_ms(client))

    a, b = uniform(100, 8192), uniform(8192, 8192, 1)
    daemon.request("PUT", "/v1/matrices/weights", a="random:8192x8192").ok()
    ms, http_ms = timed("matmul", npy(a), b="stored:weights")
    numpy_ms = median_ms(lambda: a @ b, 0.1)
    bench.report("100 × 8192 times a stored 8192 × 8192", ms,
                 at_most=round(max(numpy_ms / 10, 1.3 * http_ms), 2), HTTP=http_ms, NumPy=numpy_ms,
                 **phases_ms(client))


def measure_product(bench, client, floor, side):
    a, b = uniform(side, side), uniform(side, side, 1)

    def kernel():
        left, right = on_card(a), on_card(b)
        return lambda: left @ right

    ms, http_ms = upload_ms(client, floor, "matmul", {"a": a, "b": b})
    bench.report(f"matmul {side}, upload to last byte", ms,
                 at_most=round(1.3 * http_ms, 1), HTTP=http_ms,
                 PyTorch_host_to_host=torch_ms(bench, lambda: lambda: kernel()().cpu()),
                 cuBLAS=torch_ms(bench, kernel), NumPy=median_ms(lambda: a @ b, 0.1),
                 **phases_ms(client))


def measure_probe(bench):
    """Gives the first device's G FMA/s and GB/s."""
    text = harness.run("probe", "--devices", bench.devices.split(",")[0], check=True,
                       text=True).stdout
    fma, copy, loop = (float(re.search(pattern, text)[1]) for pattern in (
        r"f32 FMA +(\S+)", r"copy bandwidth +(\S+)", r"100 million.* (\S+) GB/s"))
    bench.report(f"100 million elements, compute alone: {loop:,.0f} GB/s", 100 * loop / copy,
                 "% of copy bandwidth", at_least=80)
    return {"fma": fma, "copy": copy}


def measure_stream(bench):
    with bench.daemon() as daemon:
        client = Client(daemon.port)
        bench.report("distance 100,000 × 100,000, 40 GB",
                     time_ms(lambda: client.fetch("/v1/distance", a="random:100000x2")))
        bench.report("the daemon's host memory at most", peak_mib(daemon.process), "MiB",
                     at_most=1024)


def run(bench):
    probed = measure_probe(bench)
    measure_distance_kernel(bench, 2, 0.25, probed)
    measure_distance_kernel(bench, 128, 1.25, probed)
    pipe = subprocess.PIPE
    with bench.daemon() as daemon, subprocess.Popen([harness.BUILD / "bench/http_floor"],
                                                    stdin=pipe, stdout=pipe) as bare_server:
        client, floor = Client(daemon.port), Client(int(bare_server.stdout.readline()))
        measure_distance_request(bench, client, floor)
        for side in 1000, 1500, 2000:
            measure_product(bench, client, floor, side)
        if bench.on_gpu:
            measure_search(bench, client, floor, probed)
            measure_stored(bench, daemon, client, floor)
        else:
            bench.skip("k=10 of 100,000 × 128, and stored matrices", "needs a GPU")
    measure_stream(bench)
