"""The viewer in Chromium, flying over a link of 20 Mbit/s and 40 ms."""

import os
import shutil
import subprocess

from common import harness

FOLDER = harness.ROOT / "tests/browser"
LINK = "20 Mbit/s and 40 ms"

# Spirals at every depth. The other is as hard to compress, but quick enough for a CPU.
SEAHORSE = "re=-0.743643887037151&im=0.13182590420533&span=0.01"
DENDRITE = "re=0&im=1&span=1&iterations=40&cycle=0.05&precision=f32"


def run(bench):
    if not (shutil.which("node") and (FOLDER / "node_modules").exists()):
        return bench.skip(f"flying over {LINK}", "`make browser-packages` installs its tools")
    done = subprocess.run(
        ["node", FOLDER / "flight.bench.js", "20", "40", SEAHORSE if bench.on_gpu else DENDRITE],
        env=os.environ | {"TEST_BUILD": str(harness.BUILD), "TEST_DEVICES": bench.devices},
        check=True, stdout=subprocess.PIPE)
    drafts, large, height, is_exact = map(float, done.stdout.split())
    bench.report(f"drafts of 960×540 or more, flying over {LINK}", large, "a second",
                 at_least=15, of_any_size=drafts)
    bench.report("their median height", height, "pixels")
    bench.report("the picture at rest is exact", is_exact, "(1 is yes)", at_least=1)
