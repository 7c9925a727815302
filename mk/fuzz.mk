# libFuzzer on each tests/fuzz/fuzz_NAME.c, starting from the lines of NAME.seeds beside it.
# `make fuzz FUZZ=location FUZZ_SECONDS=300` runs one for longer. What they learn, and any input
# that breaks one, stays in build-fuzz/fuzz/; give that input to the fuzzer to see it fail again.
# Without FUZZ_SECONDS the mutations follow a fixed FUZZ_SEED, so that chance decides no check.

FUZZ ?= $(sort $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c)))
ifndef FUZZ_SECONDS
FUZZ_SECONDS := 3
FUZZ_SEED ?= 1
endif
FUZZ_BUILD ?= build-fuzz
FUZZ_CC ?= clang
FUZZ_CFLAGS := -O1 -g1 -Wno-unknown-warning-option -Wno-unknown-pragmas \
	-Wno-bitwise-instead-of-logical

# Clang takes as long to optimise this file, once instrumented, as a hundred others.
ifneq ($(findstring fuzzer,$(SANITIZE)),)
$(BUILD)/obj/daemon/reference/engine_ifma.c.o: private ALL_CFLAGS += -O0
endif

.PHONY: fuzz fuzz-programs fuzz-packages fuzz-link fuzz-run
fuzz-packages: build-packages
	@mk/install-packages clang libclang-rt-dev

make_for_fuzzing = MAKEFLAGS= $(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' \
	CUDA=off ISAS=portable CFLAGS='$(FUZZ_CFLAGS)' SANITIZE=fuzzer-no-link,address,undefined

fuzz: | fuzz-packages
	@$(make_for_fuzzing) fuzz-run

fuzz-programs: | fuzz-packages
	@$(make_for_fuzzing) fuzz-link

fuzz-link: $(FUZZ:%=$(BUILD)/fuzz/%)

fuzz-run: fuzz-link
	@printf '%s\n' $(FUZZ) | xargs -P $$(nproc) -I NAME \
		tests/fuzz/run $(BUILD)/fuzz/NAME $(FUZZ_SECONDS) $(FUZZ_SEED)

$(BUILD)/fuzz/%: $(BUILD)/obj/tests/fuzz/fuzz_%.c.o $(BUILD)/libmandeld.a
	$(call link,-fsanitize=fuzzer -fsanitize-link-c++-runtime)
