"""What a running process uses, from /proc."""

import os
import re
from pathlib import Path


def _status(process, field):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


def resident_mib(process):
    return _status(process, "VmRSS") / 1024


def threads(process):
    return _status(process, "Threads")


def descriptors(process):
    return len(os.listdir(f"/proc/{process.pid}/fd"))


def is_asleep(process):
    stats = Path(f"/proc/{process.pid}/task").glob("*/stat")
    return not any(") R " in stat.read_text() for stat in stats)
