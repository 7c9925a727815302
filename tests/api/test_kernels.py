"""Every GPU kernel is in the program. Some versions of nvcc leave kernels out, and succeed."""

import collections
import re

import pytest

from harness import PROGRAM, ROOT

pytestmark = pytest.mark.plain


def written_kernels():
    sources = " ".join(path.read_text() for path in (ROOT / "kernels").rglob("*.cu*"))
    heads = re.findall(r"__global__([^{;]*)\{", sources)
    return {re.search(r"\b([a-z]\w*)\(", re.sub(r"__launch_bounds__\(.*?\)\s", "", head))[1]
            for head in heads}


def compiled_kernels(program):
    """How many instances it has of each, by the mangled names that it registers with CUDA."""
    names = set(re.findall(rb"\0_Z(\d+)(\w+)(?=\0)", program))
    return collections.Counter(rest[:int(length)].decode() for length, rest in names)


def test_every_kernel_is_in_the_program():
    program = PROGRAM.read_bytes()
    if b"built without CUDA" in program:
        pytest.skip("needs a build with CUDA")
    compiled = compiled_kernels(program)
    assert written_kernels() - set(compiled) == set()
    table = (ROOT / "kernels/fractal/variants.h").read_text()
    variants = (table.count("VARIANTS_OF(X, FORMULA_") * table.count("X(kind, METHOD_PERTURB") +
                table.count(" VARIANTS_OF(X, FORMULA_") * table.count("X(kind, METHOD_DIRECT"))

    # Each has a kernel with the derivative and one without. All typed formulas share one more.
    assert compiled["escape_kernel"] == 2 * variants + 1 > 1
