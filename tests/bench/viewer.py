"""The viewer in Chromium, flying over a slow link, and beside a daemon that is never the limit."""

import os
import shutil
import subprocess

from common import harness

FOLDER = harness.ROOT / "tests/browser"
LINK = "20 Mbit/s and 40 ms"

# Spirals at every depth. The other is as hard to compress, but quick enough for a CPU.
SEAHORSE = "re=-0.743643887037151&im=0.13182590420533&span=0.01"
DENDRITE = "re=0&im=1&span=1&iterations=40&cycle=0.05&precision=f32"


def fly(bench, *words):
    done = subprocess.run(
        ["node", FOLDER / "flight.bench.js", *words],
        env=os.environ | {"TEST_BUILD": str(harness.BUILD), "TEST_DEVICES": bench.devices},
        check=True, stdout=subprocess.PIPE)
    return map(float, done.stdout.split())


def run(bench):
    if not (shutil.which("node") and (FOLDER / "node_modules").exists()):
        return bench.skip("flying in the viewer", "`make browser-packages` installs its tools")
    for setting, target, words in [
            (f"over {LINK}", 15, [SEAHORSE if bench.on_gpu else DENDRITE, "slow-link", "20", "40"]),
            ("with a stand-in that answers in 3 ms", 50, [DENDRITE, "stand-in", "3"])]:
        drafts, large, height, is_exact = fly(bench, *words)
        bench.report(f"drafts of 960×540 or more, flying {setting}", large, "a second",
                     at_least=target, of_any_size=drafts)
        bench.report("their median height", height, "pixels")
        bench.report("the picture at rest is exact", is_exact, "(1 is yes)", at_least=1)
