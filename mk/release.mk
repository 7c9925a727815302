# The release, which the benchmarks run beside this version. It is built from git, unless
# RELEASE_PROGRAM=path names one. `make record-release` writes what tests/release expects of both.

RELEASE := daaa385
RELEASE_TREE = $(BUILD)/release-$(RELEASE)

.PHONY: record-release
record-release: $(BUILD)/mandeld-release | test-packages
	PYTHONPATH=tests $(PYTHON) tests/release/record.py $<

ifdef RELEASE_PROGRAM
$(BUILD)/mandeld-release: FORCE
	@install -D $(RELEASE_PROGRAM) $@
else
$(BUILD)/mandeld-release: $(BUILD)/options | build-packages
	@mk/install-packages git
	@mkdir -p $(RELEASE_TREE)
	@git archive -o $(RELEASE_TREE).tar $(RELEASE) && tar -xf $(RELEASE_TREE).tar -C $(RELEASE_TREE)
	@$(MAKE) -C $(RELEASE_TREE) BUILD=build WERROR= CUDA_ARCHS='$(ARCHS)'
	@cp $(RELEASE_TREE)/build/mandeld $@
endif
