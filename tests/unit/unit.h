/* cmocka, to be included after the program's headers: both have a macro named `fail`. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#undef fail
#include <cmocka.h>

/* So that clang-tidy knows that a test ends at fail_msg. */
void _fail(const char *, int) __attribute__((noreturn)); /* NOLINT */
