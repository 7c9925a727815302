# The CUDA half of the build, if there is a toolkit.

NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA ?= $(if $(NVCC),on,missing)
CUDA_SOURCES := $(wildcard kernels/cuda/*.cu kernels/cuda/*.c daemon/device/cuda*.c)

ifeq ($(CUDA),on)
CUDA_HOME ?= $(patsubst %/bin/,%,$(dir $(realpath $(shell command -v $(NVCC)))))

# Code for one architecture also runs on later ones of its generation; PTX covers the future.
# Jetsons run only their own: Orin is 87, and Thor is 110, or 101 before CUDA 13.
EVERY_ARCH := 75 80 86 87 89 90 100 101 110 120
OLDEST_ARCH := $(firstword $(EVERY_ARCH))
NVCC_ARCHS := $(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code))

# Those of this machine's GPUs, from the oldest up. WSL keeps nvidia-smi off the PATH of sudo.
local_archs = $(shell PATH="$$PATH:/usr/lib/wsl/lib" \
	nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | \
	tr -d . | sort -nu | awk '$$1 + 0 >= $(OLDEST_ARCH)')

# What is made for other machines suits every GPU. With no GPU here, the oldest's PTX runs on any.
ifneq ($(filter deb bundle bundle-tests,$(MAKECMDGOALS)),)
CUDA_ARCHS ?= all
endif
ifeq ($(CUDA_ARCHS),all)
ARCHS := $(filter $(NVCC_ARCHS),$(EVERY_ARCH))
else
ARCHS := $(or $(CUDA_ARCHS),$(filter $(NVCC_ARCHS),$(local_archs)),$(OLDEST_ARCH))
endif

NEWEST_ARCH := $(lastword $(ARCHS))
NVCC_FLAGS = -std=c++17 -O3 -lineinfo --fmad=false -I. \
	-Xcompiler -Wall,-Wextra,-Wno-missing-field-initializers,-fno-exceptions,-fno-threadsafe-statics \
	$(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) \
	$(if $(word 2,$(ARCHS)),--threads 0) \
	$(foreach arch,$(ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=compute_$(NEWEST_ARCH),code=compute_$(NEWEST_ARCH)

# The runtime is static and loads the driver itself, so the program starts where there is none.
CUDA_CPPFLAGS := -DWITH_CUDA $(addprefix -isystem ,$(filter-out /usr/include,$(CUDA_HOME)/include))
CUDA_LDLIBS := -L$(CUDA_HOME)/lib64 -lcudart_static -lrt
OBJECTS += $(CUDA_SOURCES:%=$(BUILD)/obj/%.o)

$(BUILD)/cuda-archs: FORCE
	$(call record,$(ARCHS))

$(BUILD)/obj/%.cu.o: %.cu $(BUILD)/options $(BUILD)/cuda-archs | build-packages
	@echo "  NVCC  $< for $(ARCHS)"
	@mkdir -p $(@D)
	@$(NVCC) $(NVCC_FLAGS) $(NVCCFLAGS) -MMD -MP -c -o $@ $<
else ifeq ($(CUDA),missing)
$(info nvcc was not found, so this build is for the CPU alone. For GPUs, install the CUDA Toolkit \
	(12 or 13) from https://developer.nvidia.com/cuda-downloads and run make again.)
endif
