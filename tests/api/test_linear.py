"""`matmul` and `saxpy`, against NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies

from harness import FAULTY_PROGRAM, ONE_DEVICE
from matrices import CRAMPED_DEVICES, ON_GPU, ask, assert_same, compute, normal

each_dtype = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def small_numbers(seed, shape, dtype):
    """Whose products are exact in any order."""
    return np.random.default_rng(seed).integers(-3, 4, shape).astype(dtype)


@each_dtype
def test_ragged_sizes(daemon, dtype):
    a, b = normal(1, 131, 67, dtype=dtype), normal(2, 67, 259, dtype=dtype)
    found = ask(daemon, "matmul", a=a, b=b).array()
    assert found.dtype == dtype
    np.testing.assert_allclose(found, a.astype(float) @ b, atol=200 * np.finfo(dtype).eps)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(rows=strategies.integers(0, 600), depth=strategies.integers(0, 300),
       columns=strategies.integers(0, 1200), dtype=strategies.sampled_from([np.float32, float]))
def test_any_product(daemon, rows, depth, columns, dtype):
    a, b = small_numbers(3, (rows, depth), dtype), small_numbers(4, (depth, columns), dtype)
    assert_same(ask(daemon, "matmul", a=a, b=b).array(), a @ b)


@pytest.mark.parametrize("of_a, of_b", [
    ((5,), (5,)), ((5,), (5, 3)), ((3, 5), (5,)), ((0,), (0,)), ((4, 0), (0, 3)),
    ((300000, 3), (3, 2)), ((260, 4200), (4200, 5)), ((140000,), (140000,)),
    ((2, 1), (1, 2**21 + 3)),
])
def test_vectors_and_extreme_shapes(daemon, of_a, of_b):
    a, b = small_numbers(5, of_a, float), small_numbers(6, of_b, float)
    assert_same(ask(daemon, "matmul", a=a, b=b).array(), np.asarray(a @ b))


@pytest.mark.threads
@pytest.mark.parametrize("rows", [1, 1100])
def test_the_number_of_devices_changes_no_bit(tmp_path, rows):
    a, b = normal(7, rows, 700, dtype=np.float32), normal(8, 700, 600, dtype=np.float32)
    alone, shared = (compute(tmp_path, "matmul", a=a, b=b, devices=",".join([ONE_DEVICE] * count))
                     for count in (1, 4))
    assert_same(shared, alone)
    np.testing.assert_allclose(shared, a.astype(float) @ b, atol=5e-4)


@pytest.mark.parametrize("devices", CRAMPED_DEVICES)
@pytest.mark.parametrize("rows, depth, columns", [(5, 1500, 1500), (270, 9000, 3), (1, 2200000, 1),
                                                  (2, 15, 140000)])
def test_operands_that_do_not_fit_on_the_device(tmp_path, devices, rows, depth, columns):
    a, b = small_numbers(9, (rows, depth), float), small_numbers(10, (depth, columns), float)
    assert_same(compute(tmp_path, "matmul", a=a, b=b, devices=devices, program=FAULTY_PROGRAM),
                a @ b)


def as_given(transpose, a, b):
    """The inputs whose product, with `transpose`, is a @ b."""
    return {"transpose": transpose, "a": a.T.copy() if "a" in transpose else a,
            "b": b.T.copy() if "b" in transpose else b}


@pytest.mark.parametrize("transpose", ["a", "b", "a,b", "b,a"])
@pytest.mark.parametrize("of_a, of_b", [((600, 70), (70, 1300)), ((5,), (5, 3)), ((3, 5), (5,)),
                                        ((4, 0), (0, 3)), ((260, 4200), (4200, 5))])
def test_transpose(daemon, transpose, of_a, of_b):
    a, b = small_numbers(15, of_a, np.int8), small_numbers(16, of_b, np.int8)
    assert_same(ask(daemon, "matmul", **as_given(transpose, a, b)).array(), a.astype(float) @ b)


@pytest.mark.parametrize("rows, depth, columns", [(5, 1500, 1500), (270, 9000, 3)])
def test_transposes_that_do_not_fit_on_the_device(tmp_path, rows, depth, columns):
    a, b = small_numbers(9, (rows, depth), float), small_numbers(10, (depth, columns), float)
    assert_same(compute(tmp_path, "matmul", devices=CRAMPED_DEVICES[0], program=FAULTY_PROGRAM,
                        **as_given("a,b", a, b)), a @ b)


@pytest.mark.parametrize("transpose", ["a", "b", "a,b"])
def test_transposed_integers_are_exact_or_refused(daemon, transpose):
    a, b = np.int64([[2**30, 1, 0], [0, 1, 0]]), np.int64([[1, 0], [0, 2**30], [0, 0]])
    assert_same(ask(daemon, "matmul", **as_given(transpose, a, b)).array(), (a @ b).astype(float))
    assert "2^53" in ask(daemon, "matmul", **as_given(transpose, a, b[[1, 0, 2]])).problem(400)


def test_an_operand_that_takes_several_steps_to_reach_the_device(tmp_path):
    a, b = small_numbers(17, (2, 70), np.float32), small_numbers(18, (70, 250000), np.float32)
    assert_same(compute(tmp_path, "matmul", a=a, b=b, devices="consumer-cpu",
                        program=FAULTY_PROGRAM), a @ b)


ODD_NUMBERS = np.arange(4097, 4097 + 2 * 256 * 256, 2, dtype=np.float32).reshape(256, 256)
IDENTITY = np.eye(256, dtype=np.float32)


def test_f32_is_true_f32_whatever_the_environment_says(start_daemon):
    daemon = start_daemon(env={"NVIDIA_TF32_OVERRIDE": "1"})
    assert_same(ask(daemon, "matmul", a=ODD_NUMBERS, b=IDENTITY).array(), ODD_NUMBERS)


def test_tf32_when_asked_for_and_not_afterwards(daemon):
    rounded = ask(daemon, "matmul", a=ODD_NUMBERS, b=IDENTITY, tf32="on").array()
    np.testing.assert_allclose(rounded, ODD_NUMBERS, rtol=2**-10)
    assert_same(ask(daemon, "matmul", a=ODD_NUMBERS, b=IDENTITY).array(), ODD_NUMBERS)


@pytest.mark.skipif(not ON_GPU, reason="needs a GPU")
def test_tf32_reaches_the_gpu(tmp_path):
    rounded = compute(tmp_path, "matmul", a=ODD_NUMBERS, b=IDENTITY, tf32="on", devices=ONE_DEVICE)
    assert (rounded != ODD_NUMBERS).any()


def test_integers_are_exact_or_refused(daemon):
    for number in np.int32([[4097]]), np.int64([[94906265]]):
        assert int(ask(daemon, "matmul", a=number, b=number).array()[0, 0]) == number.item() ** 2
    large = np.int64([[94906267]])
    for number in large, b"[[94906267]]", b"94906267\n":
        assert "2^53" in ask(daemon, "matmul", a=number, b=number).problem(400)
    assert "2^53" in ask(daemon, "saxpy", alpha=94906267, a=large, b=large).problem(400)
    assert ask(daemon, "matmul", a=large, b=large.astype(float)).array() == 94906267.0**2


def test_integers_whose_partial_sums_would_round_are_refused(daemon):
    a, b = np.int64([2**52, 2**52, 1, -2**52]), np.int64([1, 1, 1, 1])
    assert "2^53" in ask(daemon, "matmul", a=a, b=b).problem(400)


@each_dtype
@pytest.mark.parametrize("of_a, of_b", [
    ((7,), (7,)), ((131, 67), (131, 67)), ((), ()), ((0, 3), (0, 3)), ((2200001,), (2200001,)),
    ((4, 3), (3,)), ((3,), (4, 3)), ((4, 3), ()),
])
def test_saxpy_has_the_bits_of_numpy(daemon, dtype, of_a, of_b):
    a, b = normal(11, *of_a, dtype=dtype), normal(12, *of_b, dtype=dtype)
    assert_same(ask(daemon, "saxpy", alpha=-0.3, a=a, b=b).array(), np.asarray(dtype(-0.3) * a + b))


@pytest.mark.threads
def test_saxpy_on_several_devices(tmp_path):
    a, b = normal(13, 1000, 301), normal(14, 1000, 301)
    assert_same(compute(tmp_path, "saxpy", a=a, b=b, devices=",".join([ONE_DEVICE] * 3)), a + b)


@pytest.mark.parametrize("operation, a, b, words", [
    ("matmul", np.ones((2, 3)), np.ones((2, 3)), "a is 2x3 and b is 2x3"),
    ("matmul", np.ones(2), np.ones(3), "a is a vector of 2 and b is a vector of 3"),
    ("matmul", np.float64(2), np.ones((1, 1)), "a is a single number"),
    ("saxpy", np.ones((2, 3)), np.ones((3, 2)), "a is 2x3 and b is 3x2"),
    ("saxpy", np.ones((3, 1)), np.ones(3), "a is 3x1 and b is a vector of 3"),
])
def test_shapes_that_do_not_fit(daemon, operation, a, b, words):
    assert words in ask(daemon, operation, a=a, b=b).problem(400)


@pytest.mark.parametrize("operation", ["matmul", "saxpy"])
def test_b_is_required(daemon, operation):
    assert "b is missing" in ask(daemon, operation, a="random:2x2").problem(400)
