"""Prints a table for each module beside this one that has run(bench), or for those named.

TEST_DEVICES picks the devices; the default is the first GPU, or the CPU if there is none. The
targets are for an H100 or H200. The exit status is 1 if one is missed."""

import importlib
import json
import os
import sys
import time
import traceback
from pathlib import Path

from common import Bench, harness


def main(names):
    with Bench(os.environ.get("TEST_DEVICES", "auto")).daemon() as daemon:
        devices = daemon.get("/v1/devices").json()["devices"]
    devices = devices if "TEST_DEVICES" in os.environ else devices[:1]
    bench = Bench(",".join(device["id"] for device in devices))
    print(harness.run("--version").stdout.decode().strip(), "on",
          json.dumps([device["name"] for device in devices]), f"with {os.cpu_count()} cores")

    broken = []
    for name in names or sorted(path.stem for path in Path(__file__).parent.glob("*.py")):
        run = getattr(importlib.import_module(name), "run", None)
        if not run:
            continue
        print(f"\n## {name}\n\n| Work | Measured | Target | Beside (measured ÷ it) |\n" +
              "|---" * 4 + "|", flush=True)
        start = time.monotonic()
        try:
            run(bench)
        except Exception:
            traceback.print_exc()
            broken.append(name)
        print(f"\n{name} took {time.monotonic() - start:.0f} s")
    print("\nMissed:", "; ".join(bench.missed) or "none")
    return f"Did not finish: {', '.join(broken)}" if broken else int(bool(bench.missed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
