"""The hardest published places at 1080p, cold, from request to last byte.

hard.jsonl has the coordinates of FractalShark's views (github.com/mattsaccount364/FractalShark).
Each place has a daemon of its own, and is given up at a few times its target. HARD=shark-27,...
picks some."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from common import Client, harness, time_ms
from first_frame import FRAME, VIEWS
from usage import peak_mib

HARD = {place["name"]: place["view"] | FRAME for place in
        map(json.loads, Path(__file__).with_name("hard.jsonl").read_text().splitlines())}
TARGETS_SECONDS = {"shark-28": 0.15, "shark-25": 0.4, "shark-20": 0.7, "shark-10": 1.3,
                   "shark-24": 2, "shark-26": 5, "super_dense": 7, "shark-23": 10, "shark-27": 60}
TARGETS_MIB = {"shark-27": 4e9 / 2**20}
DEEPEST = "shark-30"


def cold(bench, name):
    target = TARGETS_SECONDS[name]
    most = max(1.5 * target, 20)
    with bench.daemon(max_seconds=most) as daemon:
        client = Client(daemon.port)
        client.fetch("/v1/render", re=0, im=1, span="1e-30", **FRAME)  # loads the kernels
        try:
            ms = time_ms(lambda: client.fetch("/v1/render", **(VIEWS | HARD)[name]))
        except (AssertionError, OSError, ValueError) as failure:
            bench.missed.append(name)
            return print(f"| {name} | none in {most:g} s: {failure} | ≤ {target} MISSED | |")
        phases = (member.split(";dur=") for member in client.headers["server-timing"].split(", "))
        bench.report(name, ms / 1e3, "s", at_most=target,
                     **{phase: float(its) / 1e3 for phase, its in phases if phase == "orbit"})
        if name in TARGETS_MIB:
            bench.report(f"{name}, peak memory", peak_mib(daemon.process), "MiB",
                         at_most=round(TARGETS_MIB[name]))


def twice_from_the_command_line(bench):
    with tempfile.TemporaryDirectory() as folder:
        place = Path(folder, "place.json")
        place.write_text(json.dumps(HARD[DEEPEST]))

        def draw():
            subprocess.run([harness.PROGRAM, "render", f"location={place}", "--devices",
                            bench.devices, "-o", Path(folder, "out.png")], check=True, timeout=60,
                           env=os.environ | {"CACHE_DIRECTORY": folder})

        first = time_ms(draw) / 1e3
        bench.report(f"{DEEPEST} from the command line, a second time", time_ms(draw) / 1e3, "s",
                     at_most=1, the_first=first)


def run(bench):
    if not bench.on_gpu:
        return bench.skip("the hardest places", "the targets are for a GPU")
    for name in os.environ.get("HARD", ",".join([*TARGETS_SECONDS, DEEPEST])).split(","):
        twice_from_the_command_line(bench) if name == DEEPEST else cold(bench, name)
