# make            build/mandeld
# make run        serve on localhost:8484
# make test       every test that this machine can run
# make test-gpu   the same on a GPU, and the kernels under compute-sanitizer
# make bench      the speed targets, beside their baselines and floors
# make bundle     a folder that runs on a machine without the libraries
#
# CUDA=off builds for the CPU alone. CUDA_ARCHS='86 90', or all, builds for other machines' GPUs.
# BUILD=dir keeps another configuration apart, such as SANITIZE=address,undefined.

BUILD ?= build
CFLAGS ?= $(if $(SANITIZE),-O1 -g1,-O2 -g)
CFLAGS := $(CFLAGS)
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory -j$(shell nproc)

LIBRARIES := libmicrohttpd libpng libjpeg OpenEXR zlib libzip libisal mpfr gmp yajl inih sqlite3 \
	libsystemd

# Lazy, because the libraries may be installed during this very run.
ALL_CPPFLAGS = -D_GNU_SOURCE -I. -Idaemon $(LIBRARY_CPPFLAGS) $(ISA_CPPFLAGS) $(CUDA_CPPFLAGS) \
	$(CPPFLAGS)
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

# Tracking every variable through the inlined templates takes a third of their compile time. Line
# numbers are all that a profile needs.
debugging = $(if $(filter %.cc,$<),$(patsubst -g,-g1,$(filter -g,$(CFLAGS))))
SANITIZER_FLAGS = $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)

# With a sanitizer, inlining and vectorising the kernels takes many minutes, so neither is forced.
# Their functions stay local to each object, since instruction sets must not share one. GCC then
# warns that constants are copied too, which only -w silences.
VECTORISE = $(if $(SANITIZE),,-O3)
inlining = $(if $(SANITIZE),$(if $(findstring clang,$(CC)),-Dalways_inline=internal_linkage, \
	-Dalways_inline=unused $(if $(filter %.cc,$<),-fno-weak -w)))

# Everything but main, so that tests can link it. The kernels take longest, so they start first.
OBJECTS :=
include mk/setup.mk mk/cuda.mk mk/cpu.mk
C_SOURCES := $(filter-out $(CUDA_SOURCES) $(ISA_SOURCES),\
	$(sort $(shell find daemon kernels -mindepth 2 -name '*.c' -o -name '*.cc')))
OBJECTS += $(C_SOURCES:%=$(BUILD)/obj/%.o)

include $(filter-out $(MAKEFILE_LIST),$(sort $(wildcard mk/*.mk)))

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
	@$(CC) $(language) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(debugging) $(inlining) $1 -MMD -MP -c -o $@ $<
endef

$(BUILD)/obj/%.c.o: %.c $(BUILD)/options | build-packages
	$(compile)

$(BUILD)/obj/%.cc.o: %.cc $(BUILD)/options | build-packages
	$(compile)

# Rewritten, so that what depends on it is rebuilt, only when the text changes.
define record
	@mkdir -p $(@D)
	@echo '$1' | cmp -s - $@ || echo '$1' >$@
endef

$(BUILD)/options: FORCE
	$(call record,$(CC) $(ALL_CFLAGS) $(CPPFLAGS) $(CUDA_CPPFLAGS) $(ISAS) $(UNSANITIZED_ISAS))

.PHONY: FORCE
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
