# TEST_DEVICES=cuda:0 runs the same tests on other devices. PYTEST_FLAGS='-k tile' picks some.
# TEST_JOBS=0 runs one API test at a time. TEST_CASES=3 runs at most three cases of each.
# TEST_MARKS='not huge' picks by the marks in pytest.ini.

# Debian's packages are for Debian's Python, whichever one comes first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
PYTEST = TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q $(PYTEST_FLAGS)
PYTEST_CHOSEN = $(PYTEST) -n $(TEST_JOBS) $(if $(TEST_MARKS),-m '$(TEST_MARKS)')
TEST_JOBS ?= $(shell nproc)

# A sanitizer leaves out what would take long and show it nothing new.
ifeq ($(SANITIZE),thread)
TEST_MARKS ?= threads and not mostly_arithmetic and not huge
SKIPPED_UNITS ?= variants orbit_engines
else ifdef SANITIZE
TEST_MARKS ?= not huge
endif

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
TEST_SUPPORT := $(patsubst %,$(BUILD)/obj/%.o,$(wildcard tests/support/*.c))
TEST_LDFLAGS += -Wl,--wrap=scheduler_start,--wrap=cuda_device_count
TEST_PROGRAMS := $(BUILD)/mandeld $(BUILD)/mandeld-faulty $(UNIT_TESTS)

.PHONY: test test-programs test-unit test-api test-portable test-gpu
test: test-unit test-api
test-programs: $(TEST_PROGRAMS)

# A suite waits for an earlier one that is also to run, so that their output is not interleaved.
after = $(if $(filter test $1,$(MAKECMDGOALS)),$1)

test-unit: test-programs
	@set -e; for test in $(filter-out $(SKIPPED_UNITS:%=$(BUILD)/unit/test_%),$(UNIT_TESTS)); \
		do $$test; done

# test-portable runs all of tests/release, so with that goal this leaves it out.
test-api: test-programs | test-packages $(call after,test-unit)
	$(PYTEST_CHOSEN) tests/api $(if $(filter test-portable,$(MAKECMDGOALS)),,tests/release)

# For a sanitizer, which checks the escape kernels in this device alone: see cpu.mk.
test-portable: test-programs | test-packages $(call after,test-api)
	TEST_DEVICES=cpu:portable TEST_CASES=2 $(PYTEST_CHOSEN) tests/release \
		tests/api/test_*_pixels.py tests/api/test_extremes.py tests/api/test_orbit_cache.py \
		-k 'not test_orbit_cache or concurrent or extended'

test-gpu: test-programs | test-packages
	@TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/gpu/run $(if $(SAMPLE),--sample $(SAMPLE))

$(UNIT_TESTS:$(BUILD)/unit/%=$(BUILD)/obj/tests/unit/%.c.o): | test-packages

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.c.o $(TEST_SUPPORT) $(BUILD)/libmandeld.a
	$(call link,-lcmocka $(TEST_LDFLAGS))

# The same program, with devices and system calls that fail on demand.
$(BUILD)/mandeld-faulty: $(BUILD)/obj/daemon/main.c.o $(TEST_SUPPORT) $(BUILD)/libmandeld.a
	$(call link,$(TEST_LDFLAGS))

# Its 64-byte vectors never leave the file.
$(BUILD)/obj/tests/support/ifma_standin.c.o: private ALL_CFLAGS += -Wno-psabi

# The same programs for the bundle, with the files that the tests read.
bundle-tests: bundle test-programs $(TEST_PROGRAMS:$(BUILD)/%=$(BUNDLE)/bin/%)
	$(call bundle_libraries,$(TEST_PROGRAMS))
	@tar -c --exclude=node_modules --exclude=__pycache__ --exclude=docs/images README.md pytest.ini \
		config daemon docs kernels tests web | tar -xC $(BUNDLE)

$(BUNDLE)/bin/unit/%: $(BUILD)/obj/tests/unit/%.c.o $(TEST_SUPPORT) $(BUILD)/libmandeld.a
	$(call link,-lcmocka $(TEST_LDFLAGS) $(BUNDLE_LDFLAGS))

$(BUNDLE)/bin/mandeld-faulty: $(BUILD)/obj/daemon/main.c.o $(TEST_SUPPORT) $(BUILD)/libmandeld.a
	$(call link,$(TEST_LDFLAGS) $(BUNDLE_LDFLAGS))
