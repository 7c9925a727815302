# A folder to copy to a GPU box that lacks the libraries: run its bin/mandeld.
# The box supplies glibc, the NVIDIA driver, and cuBLAS or OpenBLAS for matmul.
# `make bundle-tests` adds the tests, for its tests/gpu/run; they need Python's packages there.

BUNDLE ?= $(BUILD)/bundle
HOST_LIBRARIES := ld-linux|lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.so

# RPATH, unlike RUNPATH, also finds the libraries' own dependencies.
BUNDLE_LDFLAGS = -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib:$$ORIGIN/../../lib'

define bundle_libraries
	@mkdir -p $(BUNDLE)/lib
	@ldd $1 | awk '$$2 == "=>" { print $$3 }' | sort -u | grep -Ev '$(HOST_LIBRARIES)' | \
		xargs cp -L -t $(BUNDLE)/lib
endef

.PHONY: bundle bundle-tests
bundle: $(BUNDLE)/bin/mandeld
	$(call bundle_libraries,$(BUILD)/mandeld)
	@echo "The bundle is in $(BUNDLE)"

$(BUNDLE)/bin/mandeld: $(BUILD)/obj/daemon/main.c.o $(BUILD)/libmandeld.a | $(BUILD)/mandeld
	$(call link,$(BUNDLE_LDFLAGS))
