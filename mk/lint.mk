# `make lint FILES='a.c b.c'` checks only those C files.

FILES ?= $(shell find daemon kernels tests -name node_modules -prune -o \
	\( -name '*.[ch]' -o -name '*.cc' -o -name '*.hh' -o -name '*.cu' -o -name '*.cuh' \) -print)
TIDY_FILES = $(filter-out $(if $(filter on,$(CUDA)),,$(CUDA_SOURCES)),$(filter %.c %.cc,$(FILES)))

.PHONY: lint lint-format lint-tidy lint-python format
lint: lint-format lint-tidy lint-python

lint-format: | lint-packages
	@clang-format --dry-run --Werror $(FILES)

# A file is checked again once it or any header has changed.
TIDIED := $(BUILD)/tidied-cuda-$(CUDA)
HEADERS := $(shell find daemon kernels tests -name node_modules -prune -o \
	\( -name '*.h' -o -name '*.hh' \) -print)

lint-tidy: $(TIDY_FILES:%=$(TIDIED)/%.passed)

# The states that the analyser visits in a function. Its own default is 225000, at five times the cost.
ANALYSER_NODES ?= 30000

$(TIDIED)/%.passed: % $(HEADERS) .clang-tidy | lint-packages test-packages
	@clang-tidy --quiet $< -- $(ALL_CPPFLAGS) $(language) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_NODES) \
		-DVECTOR_BYTES=16 '-DPER_ISA(name)=name'
	@mkdir -p $(@D) && touch $@

lint-python: | lint-packages
	@$(PYTHON) -m flake8

format: | lint-packages
	clang-format -i $(FILES)
