"""What a running process uses."""

import ctypes
import os
import re
import time
from pathlib import Path


def _status(process, field):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


def resident_mib(process):
    return _status(process, "VmRSS") / 1024


def peak_mib(process):
    return _status(process, "VmHWM") / 1024


def address_space_bytes(process):
    return _status(process, "VmSize") * 1024


def cpu_seconds(process):
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock)) == 0
    return time.clock_gettime(clock.value)


def threads(process):
    return _status(process, "Threads")


def descriptors(process):
    return len(os.listdir(f"/proc/{process.pid}/fd"))


def is_asleep(process):
    stats = Path(f"/proc/{process.pid}/task").glob("*/stat")
    return not any(") R " in stat.read_text() for stat in stats)
