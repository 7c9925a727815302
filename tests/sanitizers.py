"""A sanitizer makes the program slow, and its address space vast."""

import pytest

from harness import PROGRAM

ADDRESS, THREAD = (mark in PROGRAM.read_bytes() for mark in (b"__asan_init", b"__tsan_init"))
SANITIZED = ADDRESS or THREAD

huge = pytest.mark.skipif(SANITIZED, reason="takes too long under a sanitizer")
mostly_arithmetic = pytest.mark.skipif(THREAD, reason="takes too long under ThreadSanitizer")
