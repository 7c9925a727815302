"""What the tests of the matrix operations share."""

import io

import numpy as np

from harness import ONE_DEVICE, array_of, operate

ON_GPU = ONE_DEVICE.startswith("cuda")

# Devices that an operand of more than 16 MiB does not fit on.
CRAMPED_DEVICES = ["cramped-" + (ONE_DEVICE if ON_GPU else "cpu"), "crowded-cpu"]


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, np.asarray(array))
    return buffer.getvalue()


def normal(seed, *shape, dtype=np.float64):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def ask(daemon, operation, **params):
    """The reply to a request in which arrays and bytes travel as files."""
    files = {name: params.pop(name) for name in "ab"
             if not isinstance(params.get(name, ""), str)}
    if not files:
        return daemon.get(f"/v1/{operation}", **params)
    files = {name: file if isinstance(file, bytes) else npy(file) for name, file in files.items()}
    return daemon.post_files(f"/v1/{operation}", files, **params)


def compute(folder, operation, **params):
    """The result on the command line, where arrays travel as paths."""
    for name, value in params.items():
        if isinstance(value, np.ndarray):
            params[name] = folder / f"{name}.npy"
            np.save(params[name], value)
    return array_of(operate(operation, **params))


def assert_same(found, expected):
    """Type, shape and every value."""
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(found, expected)
