# BENCH='render deep' picks modules of tests/bench. A program in tests/bench, C or CUDA, is built
# as $(BUILD)/bench/NAME for them to run.

BENCH_SOURCES := $(wildcard tests/bench/*.c $(if $(filter on,$(CUDA)),tests/bench/*.cu))
BENCH_PROGRAMS := $(patsubst tests/bench/%,$(BUILD)/bench/%,$(basename $(BENCH_SOURCES)))

.PHONY: bench bench-programs
bench-programs: $(BUILD)/unit/test_variants $(BUILD)/mandeld $(BENCH_PROGRAMS)

bench: bench-programs $(BUILD)/mandeld-release | test-packages
	@TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/bench/bench.py $(BENCH)

$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.c.o $(BUILD)/libmandeld.a
	$(link)

$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.cu.o $(BUILD)/libmandeld.a
	$(link)
