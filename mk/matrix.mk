# These are plain loops, which -O2 leaves scalar.
VECTORISED := $(addprefix $(BUILD)/obj/,kernels/cpu/saxpy.% daemon/matrix/%)
$(VECTORISED): private ALL_CFLAGS += $(VECTORISE)
