# make soak         mixed requests for SOAK_SECONDS from SOAK_CONNECTIONS, checking every byte
# make test-kill    KILL_ROUNDS of kill -9 at random moments; `make test` runs a few

SOAK_SECONDS ?= 600
SOAK_CONNECTIONS ?= 256
KILL_ROUNDS ?= 100

# What tests/support/faulty_system.c stands in for.
WRAPPED := malloc calloc realloc reallocarray aligned_alloc posix_memalign strdup strndup asprintf \
	vasprintf open_memstream mmap pthread_create write pwrite fsync renameat main journal_start
TEST_LDFLAGS += $(WRAPPED:%=-Wl,--wrap=%)

.PHONY: soak test-kill
soak: $(BUILD)/mandeld | test-packages
	TEST_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/soak.py $(SOAK_SECONDS) $(SOAK_CONNECTIONS)

test-kill: $(BUILD)/mandeld | test-packages
	TEST_KILL_ROUNDS=$(KILL_ROUNDS) $(PYTEST) -s tests/api/test_crashes.py

# The CUDA runtime is static, so its calls would be wrapped too, and it need not outlive their failure.
ifeq ($(CUDA),on)
$(BUILD)/mandeld-faulty $(BUNDLE)/bin/mandeld-faulty: $(BUILD)/libcudart_unwrapped.a

$(BUILD)/libcudart_unwrapped.a: $(BUILD)/options
	@objcopy $(foreach name,$(WRAPPED),--redefine-sym $(name)=__real_$(name)) \
		$$($(CC) -B$(CUDA_HOME)/lib64 -print-file-name=libcudart_static.a) $@
endif
