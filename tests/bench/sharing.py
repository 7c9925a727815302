"""A simulation: how well the scheduler would share one picture among eight uneven GPUs."""

import statistics

from common import figures


def run(bench):
    for seconds in [1, 0.2]:
        percent = statistics.median(figures("simulation", seconds)[0] for _ in range(3))
        bench.report(f"efficiency on eight simulated devices, {seconds} s of work for all",
                     percent, "%", at_least=95)
