# TEST_DEVICES=cuda:0 runs the same tests on other devices. PYTEST_FLAGS='-k tile' picks some.

# Debian's packages are for Debian's Python, whichever one comes first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
PYTEST = TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q $(PYTEST_FLAGS)

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
TEST_SUPPORT := $(patsubst %,$(BUILD)/obj/%.o,$(wildcard tests/support/*.c))
TEST_LDFLAGS += -Wl,--wrap=scheduler_start
TEST_PROGRAMS := $(BUILD)/mandeld $(BUILD)/mandeld-faulty $(UNIT_TESTS)

.PHONY: test test-programs test-unit test-api
test: test-unit test-api
test-programs: $(TEST_PROGRAMS)

test-unit: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done

test-api: test-programs | test-packages
	$(PYTEST) tests/api tests/release

$(UNIT_TESTS:$(BUILD)/unit/%=$(BUILD)/obj/tests/unit/%.c.o): | test-packages

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.c.o $(TEST_SUPPORT) $(BUILD)/libmandeld.a
	$(call link,-lcmocka $(TEST_LDFLAGS))

# The same program, with devices and system calls that fail on demand.
$(BUILD)/mandeld-faulty: $(BUILD)/obj/daemon/main.c.o $(TEST_SUPPORT) $(BUILD)/libmandeld.a
	$(call link,$(TEST_LDFLAGS))
