# These kernels are plain loops, which -O2 leaves scalar or keeps out of the registers.
VECTORISED := $(addprefix $(BUILD)/obj/,kernels/cpu/distance.% kernels/cpu/nearest.% \
	kernels/cpu/probe.% kernels/cpu/saxpy.% daemon/matrix/%)
$(VECTORISED): private ALL_CFLAGS += -O3
