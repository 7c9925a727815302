"""Typed formulas against direct iteration in MPC. DEEP_SEEDS=200 tries more of them."""

import json
import os
import random

import gmpy2
import numpy as np
import pytest

from exact_typed import FUNCTIONS, TypedPlane
from harness import ROOT

CASES = {case["name"]: case for case in
         map(json.loads, (ROOT / "tests/typed-counts.jsonl").read_text().splitlines())}
SEEDS = range(int(os.environ.get("DEEP_SEEDS", 6)))
SIZE = dict(width=12, height=8)
NAMED = {name: {key: value for key, value in CASES[f"{name}-1e-2"]["view"].items()
                if key in ("formula", "start", "converge", "bailout")}
         for name in ["newton", "nova", "magnet", "phoenix", "lambda", "sine"]}


def field(daemon, **params):
    return daemon.get("/v1/render", format="npy", **params).array()


def check(daemon, view, pixels=6):
    """Compares some pixels with direct iteration, and gives all the counts."""
    counts, plane, rng = field(daemon, **view), TypedPlane(**view), random.Random(1)
    for _ in range(pixels):
        x, y = rng.randrange(view["width"]), rng.randrange(view["height"])
        assert plane.count(x, y) == counts[y, x] or not plane.is_stable(x, y), (view, x, y)
    return counts


@pytest.mark.parametrize("name", CASES)
def test_known_counts(daemon, name):
    view, (x, y, right) = CASES[name]["view"], np.transpose(CASES[name]["pixels"])
    for precision in ["auto", "perturb"] if name.endswith("1e-2") else ["auto"]:
        np.testing.assert_array_equal(field(daemon, precision=precision, **view)[y, x], right)


def random_term(rng, depth):
    if depth == 0:
        return rng.choice(["z", "z", "z", "z", "c", "prev", "0.37", "(1 + i/3)"])
    if rng.random() < 0.5:
        return f"{rng.choice(list(FUNCTIONS))}({random_term(rng, depth - 1)})"
    if rng.random() < 0.3:
        return f"({random_term(rng, depth - 1)})^{rng.choice([2, 3, -1, 1.5])}"
    return f"({random_term(rng, depth - 1)} {rng.choice('+-*/')} {random_term(rng, depth - 1)})"


def descend(daemon, rng, view, span):
    """Zooms in on high counts that differ from their neighbours'. None if there are none."""
    while gmpy2.mpfr(view["span"]) > gmpy2.mpfr(span):
        counts = field(daemon, **view).astype(int)
        edges = np.argwhere((counts[:, 1:] != counts[:, :-1]) & (counts[:, 1:] > 0))
        if not len(edges):
            return None
        y, x = max(rng.choices(edges, k=5), key=lambda at: counts[at[0], at[1] + 1])
        view = view | TypedPlane(**view).view_at(x + 0.5, y, 6)
    return view


@pytest.mark.parametrize("seed", SEEDS)
def test_random_expressions(daemon, seed):
    rng, view = random.Random(seed), None
    while not view:
        view = SIZE | dict(formula=f"z^2 + c + {random_term(rng, rng.choice([2, 3]))}/7", re="0.01",
                           im="0.02", span="3", start=rng.choice(["0.1", "c", "sin(c)/2"]),
                           converge=rng.choice(["off", "1e-5"]), bailout=20, iterations=300)
        view |= rng.choice([{}, {}, dict(julia="-0.7,0.35")])
        check(daemon, view)
        view = descend(daemon, rng, view, "1e-22")
    check(daemon, view)
