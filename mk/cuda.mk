# The CUDA half of the build, if there is a toolkit.

NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA ?= $(if $(NVCC),on,missing)

ifeq ($(CUDA),on)
CUDA_HOME ?= $(patsubst %/bin/,%,$(dir $(realpath $(shell command -v $(NVCC)))))

# Code for one architecture also runs on later ones of its generation; PTX covers the future.
# Jetsons run only their own: Orin is 87, and Thor is 110, or 101 before CUDA 13.
CUDA_ARCHS ?= $(filter $(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code)), \
	75 80 86 87 89 90 100 101 110 120)
NEWEST_ARCH = $(lastword $(CUDA_ARCHS))
NVCC_FLAGS = -std=c++17 -O3 -lineinfo --fmad=false -I. \
	-Xcompiler -Wall,-Wextra,-Wno-missing-field-initializers,-fno-exceptions,-fno-threadsafe-statics \
	$(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) \
	$(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=compute_$(NEWEST_ARCH),code=compute_$(NEWEST_ARCH)

# The runtime is static and loads the driver itself, so the program starts where there is none.
CUDA_CPPFLAGS := -DWITH_CUDA $(addprefix -isystem ,$(filter-out /usr/include,$(CUDA_HOME)/include))
CUDA_LDLIBS := -L$(CUDA_HOME)/lib64 -lcudart_static -lrt
OBJECTS += $(CUDA_SOURCES:%=$(BUILD)/obj/%.o)

$(BUILD)/obj/%.cu.o: %.cu $(BUILD)/options | build-packages
	@echo "  NVCC  $<"
	@mkdir -p $(@D)
	@$(NVCC) $(NVCC_FLAGS) $(NVCCFLAGS) -MMD -MP -c -o $@ $<
else ifeq ($(CUDA),missing)
$(info nvcc was not found, so this build is for the CPU alone. For GPUs, install the CUDA Toolkit \
	(12 or 13) from https://developer.nvidia.com/cuda-downloads and run make again.)
endif
