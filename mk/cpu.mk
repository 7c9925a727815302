# The CPU's kernels, which are built once for each instruction set in ISAS.

ISA_SOURCES := $(wildcard kernels/cpu/*.isa.cc kernels/cpu/*.isa.c)

# On a new machine the compiler is installed later in this run.
WIDE_ISAS := $(if $(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)),avx2 avx512)

# A sanitizer makes the escape kernels up to a hundred times slower. So it checks them only in
# `cpu:portable`, which has the same source, and `cpu` runs them at full speed in the widest
# instruction set of this machine. All other code is checked in both. To check everything, say
# UNSANITIZED_ISAS= and ISAS='portable avx2 avx512'.
ifdef SANITIZE
ISAS ?= portable $(filter $(if $(shell grep -m1 -w avx512vl /proc/cpuinfo),avx512,avx2),$(WIDE_ISAS))
UNSANITIZED_ISAS ?= $(WIDE_ISAS)
UNSANITIZED := $(foreach isa,$(UNSANITIZED_ISAS),$(BUILD)/obj/%.isa.cc.$(isa).o)
$(UNSANITIZED): private override SANITIZE :=
endif
ISAS ?= portable $(WIDE_ISAS)
ISAS := $(ISAS)

ISA_CPPFLAGS := $(if $(filter avx2,$(ISAS)),-DWITH_AVX2) $(if $(filter avx512,$(ISAS)),-DWITH_AVX512)
ISA_FLAGS_portable := -DVECTOR_BYTES=16
ISA_FLAGS_avx2 := -DVECTOR_BYTES=32 -mavx2 -mfma
ISA_FLAGS_avx512 := -DVECTOR_BYTES=64 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma \
	-mprefer-vector-width=512
isa_flags = $(VECTORISE) -fno-trapping-math $(ISA_FLAGS_$1) '-DPER_ISA(name)=name\#\#_$1'

# KERNELS_FROM=build takes the unsanitized kernels from that build, which must be up to date.
KERNELS_FROM ?= $(BUILD)
ISA_OBJECTS := $(foreach source,$(ISA_SOURCES),$(ISAS:%=$(BUILD)/obj/$(source).%.o))
OBJECTS += $(filter-out $(UNSANITIZED),$(ISA_OBJECTS)) \
	$(patsubst $(BUILD)/%,$(KERNELS_FROM)/%,$(filter $(UNSANITIZED),$(ISA_OBJECTS)))

define isa_rule
$(BUILD)/obj/%.$1.o: % $(BUILD)/options | build-packages
	$$(call compile,$$(call isa_flags,$1))
endef
$(foreach isa,$(ISAS),$(eval $(call isa_rule,$(isa))))

# An x86 without AVX2 spends its time in the library's fma, which no optimisation here shortens.
ifneq ($(filter avx2,$(ISAS)),)
$(BUILD)/obj/%.isa.cc.portable.o: private VECTORISE := -O1
endif

# For its `omp simd`, which needs no library. Clang warns where a sanitizer keeps the loop scalar.
$(BUILD)/obj/kernels/cpu/deposit.%: private ALL_CFLAGS += -fopenmp-simd -Wno-pass-failed
