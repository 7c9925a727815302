"""A sanitizer makes the program slow, and its address space vast."""

from harness import PROGRAM

SANITIZED = any(mark in PROGRAM.read_bytes() for mark in (b"__asan_init", b"__tsan_init"))
