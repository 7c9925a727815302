"""Every escape kernel on a scene of its formula, by the harness that checks them."""

import subprocess

from common import harness


def run(bench):
    command = [harness.BUILD / "unit/test_variants", "--time", bench.devices]
    for line in subprocess.check_output(command, text=True).splitlines():
        name, milliseconds = line.split("\t")
        bench.report(f"{name}, 1280×768 counts", float(milliseconds))
