"""The test's side of tests/support/faulty_system.c."""

import itertools

import numpy as np

FOR_GOOD = 2 ** 60
CALLS, FIRST, LAST = range(3)


class Trap:
    def __init__(self, counters):
        self._counters = counters

    def has_sprung(self):
        return self._counters[CALLS] >= self._counters[FIRST]

    def fail_from_now(self):
        self._counters[FIRST], self._counters[LAST] = self._counters[CALLS] + 1, FOR_GOOD

    def disarm(self):
        self._counters[LAST] = 0

    def each_in_turn(self, calls=1):
        """Fails `calls` calls in each round, starting one later each time, until none is met."""
        for passing in itertools.count():
            self._counters[FIRST] = first = int(self._counters[CALLS]) + passing + 1
            self._counters[LAST] = first + calls - 1
            yield passing
            self.disarm()
            if not self.has_sprung():
                assert passing > 0, "nothing failed"
                return


class Faults:
    """Start mandeld-faulty with `env`."""

    def __init__(self, path):
        counters = np.memmap(path, np.int64, "w+", shape=(2, 3))
        self.allocations, self.writes = Trap(counters[0]), Trap(counters[1])
        self.env = {"TEST_FAULTS": str(path)}
