# make            build/mandeld
# make run        serve on localhost:8484
# make test       every test that this machine can run
# make test-gpu   the same on a GPU, and the kernels under compute-sanitizer
# make bench      the speed targets, beside their baselines and floors
# make bundle     a folder that runs on a machine without the libraries
#
# CUDA=off builds for the CPU alone. CUDA_ARCHS=90 builds for one kind of GPU, which is quicker.
# BUILD=dir keeps another configuration apart, such as SANITIZE=address,undefined.

BUILD ?= build
CFLAGS ?= $(if $(SANITIZE),-O1 -g1,-O2 -g)
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory -j$(shell nproc)

LIBRARIES := libmicrohttpd libpng libjpeg OpenEXR zlib libzip libisal mpfr gmp yajl inih sqlite3 \
	libsystemd

# Lazy, because the libraries may be installed during this very run.
ALL_CPPFLAGS = -D_GNU_SOURCE -I. -Idaemon $(LIBRARY_CPPFLAGS) $(CUDA_CPPFLAGS) $(CPPFLAGS)
LIBRARY_CPPFLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES)))
ALL_LDLIBS = $(shell pkg-config --libs $(LIBRARIES)) -lcsv $(CUDA_LDLIBS) -lstdc++ -ldl -lm $(LDLIBS)
ALL_LDFLAGS = -pthread -Wl,--as-needed $(SANITIZER_FLAGS) $(LDFLAGS)

# No implicit fusing, so that every device computes the same bits.
ALL_CFLAGS = -pthread -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow \
	-Wno-format-truncation -Wno-missing-field-initializers \
	$(if $(WERROR),-Werror) $(SANITIZER_FLAGS) $(CFLAGS)

# The escape kernels are templates, which CUDA shares. They use nothing of C++'s library.
CXX_LANGUAGE := -x c++ -std=c++17 -fno-exceptions -fno-rtti
language = $(if $(filter %.cc,$<),$(CXX_LANGUAGE),-std=c11)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)

# With a sanitizer, inlining and vectorising the kernels takes many minutes, so neither is forced.
# Their functions stay local to each object, since instruction sets must not share one. GCC then
# warns that constants are copied too, which only -w silences.
ifdef SANITIZE
inlining = $(if $(findstring clang,$(CC)),-Dalways_inline=internal_linkage, \
	-Dalways_inline=unused $(if $(filter %.cc,$<),-fno-weak -w))
else
VECTORISE := -O3
endif

ISAS := portable $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),avx2 avx512)
ISA_FLAGS_portable := -DVECTOR_BYTES=16
ISA_FLAGS_avx2 := -DVECTOR_BYTES=32 -mavx2 -mfma
ISA_FLAGS_avx512 := -DVECTOR_BYTES=64 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma \
	-mprefer-vector-width=512
isa_flags = $(VECTORISE) -fno-trapping-math $(ISA_FLAGS_$1) '-DPER_ISA(name)=name\#\#_$1'

CUDA_SOURCES := $(wildcard daemon/device/cuda*.c kernels/cuda/*.c kernels/cuda/*.cu)
ISA_SOURCES := $(wildcard kernels/cpu/*.isa.c kernels/cpu/*.isa.cc)
C_SOURCES := $(filter-out $(CUDA_SOURCES) $(ISA_SOURCES),\
	$(sort $(shell find daemon kernels -mindepth 2 -name '*.c' -o -name '*.cc')))

# Everything but main, so that tests can link it.
OBJECTS := $(C_SOURCES:%=$(BUILD)/obj/%.o) \
	$(foreach isa,$(ISAS),$(ISA_SOURCES:%=$(BUILD)/obj/%.$(isa).o))

include mk/setup.mk mk/cuda.mk
include $(filter-out mk/setup.mk mk/cuda.mk,$(sort $(wildcard mk/*.mk)))

.PHONY: all run clean
all: $(BUILD)/mandeld

run: $(BUILD)/mandeld
	$< serve

clean:
	rm -rf $(BUILD)

$(BUILD)/mandeld: $(BUILD)/obj/daemon/main.c.o $(BUILD)/libmandeld.a
	$(link)

$(BUILD)/libmandeld.a: $(OBJECTS)
	@rm -f $@
	@$(AR) rcsTP $@ $^

define link
	@echo "  LD    $@"
	@mkdir -p $(@D)
	@$(CC) $(ALL_LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(ALL_LDLIBS) $1
endef

define compile
	@echo "  CC    $<"
	@mkdir -p $(@D)
	@$(CC) $(language) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(inlining) $1 -MMD -MP -c -o $@ $<
endef

$(BUILD)/obj/%.c.o: %.c $(BUILD)/options | build-packages
	$(compile)

$(BUILD)/obj/%.cc.o: %.cc $(BUILD)/options | build-packages
	$(compile)

define isa_rule
$(BUILD)/obj/%.$1.o: % $(BUILD)/options | build-packages
	$$(call compile,$$(call isa_flags,$1))
endef
$(foreach isa,$(ISAS),$(eval $(call isa_rule,$(isa))))

# Rewritten, so that everything is rebuilt, only when the options change.
OPTIONS = $(CC) $(ALL_CFLAGS) $(CPPFLAGS) $(CUDA_CPPFLAGS) $(CUDA_ARCHS)
$(BUILD)/options: FORCE
	@mkdir -p $(@D)
	@echo '$(OPTIONS)' | cmp -s - $@ || echo '$(OPTIONS)' >$@

.PHONY: FORCE
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
