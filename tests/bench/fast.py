"""precision=fast at 1080p: its f64 instructions, its warm time, and where it stays in f32."""

import csv
import shutil

from common import PLACES, Client, harness, median_ms
from first_frame import FRAME, ORDINARY, VIEWS
from regression import SLOWDOWN_ALLOWED

METRIC = "sm__inst_executed_pipe_fp64.sum"
SCENES = ["seahorse", "kf-1e50", "kf-5e113", "kf-5e227", "kf-1e1086"]


def f64_instructions(devices, view, program=harness.PROGRAM):
    """In warps, of every kernel of a command, with the probe for `cycle` and the check."""
    words = [f"{name}={value}" for name, value in view.items()]
    done = harness.run("--csv", "--metrics", METRIC, "--clock-control", "none", program,
                       "render", *words, "--devices", devices, "--orbit-engine", "gmp",
                       "-o", "/dev/null", program="ncu", text=True)
    counts = [float(row[-1].replace(",", "")) for row in csv.reader(done.stdout.splitlines())
              if METRIC in row]
    assert done.returncode == 0 and counts, done.stdout + done.stderr
    return sum(counts)


def count_instructions(bench):
    if not shutil.which("ncu"):
        return bench.skip("f64 instructions", "ncu is not installed")
    for name in SCENES:
        auto, fast = (PLACES[name] | FRAME | dict(precision=each) for each in ("auto", "fast"))
        count = f64_instructions(bench.devices, fast)
        bench.report(f"{name}: {count:.2g} f64 instructions",
                     100 * count / f64_instructions(bench.devices, auto), "% of auto's")
        bench.report(f"{name}: f64 instructions beside the release",
                     count / f64_instructions(bench.devices, fast, harness.RELEASE_PROGRAM), "×",
                     at_most=SLOWDOWN_ALLOWED)


def run(bench):
    if not bench.on_gpu:
        return bench.skip("precision=fast", "the targets are for a GPU")
    with bench.daemon() as daemon:
        client = Client(daemon.port)

        def warm(view, precision):
            return median_ms(lambda: client.fetch("/v1/render", precision=precision, **view), 0.15)

        for name in SCENES:
            view = PLACES[name] | FRAME
            auto, unchecked, fast = (warm(view, each) for each in ("auto", "perturb32", "fast"))
            bench.report(f"{name}, warm: {fast:.2f} ms, auto {auto:.2f}, perturb32 {unchecked:.2f}",
                         auto / fast, "× quicker", at_least=1)

        fallen = []
        for name in ORDINARY:
            client.fetch("/v1/render", precision="fast", crop="0,0,1,1", **VIEWS[name])
            fallen += [] if "precision=perturb32" in client.headers["mandeld-render"] else [name]
        bench.report(f"published places that stay in f32 (not {', '.join(fallen) or 'none'})",
                     100 * (1 - len(fallen) / len(ORDINARY)), "%", at_least=90)
    count_instructions(bench)
