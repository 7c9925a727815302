# `make lint FILES='a.c b.c'` checks only those C files.

FILES ?= $(shell find daemon kernels tests -name node_modules -prune -o \
	\( -name '*.[ch]' -o -name '*.cc' -o -name '*.hh' -o -name '*.cu' -o -name '*.cuh' \) -print)
TIDY_FILES = $(filter-out $(if $(filter on,$(CUDA)),,$(CUDA_SOURCES)),$(filter %.c %.cc,$(FILES)))

.PHONY: lint lint-format lint-tidy lint-python format
lint: lint-format lint-tidy lint-python

lint-format: | lint-packages
	@clang-format --dry-run --Werror $(FILES)

tidy = echo $(filter $1,$(TIDY_FILES)) | xargs -r -n $2 -P $$(nproc) sh -c 'clang-tidy --quiet "$$@" \
	-- $(ALL_CPPFLAGS) $3 -fno-caret-diagnostics -DVECTOR_BYTES=16 "-DPER_ISA(name)=name"' sh

lint-tidy: | lint-packages test-packages
	@$(call tidy,%.c,4,-std=c11)
	@$(call tidy,%.cc,1,$(CXX_LANGUAGE))

lint-python: | lint-packages
	@$(PYTHON) -m flake8

format: | lint-packages
	clang-format -i $(FILES)
