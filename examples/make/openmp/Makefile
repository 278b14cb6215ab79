# An OpenMP program whose device code goes through attributor's passes. Building needs no GPU.
#
#   make GPU=gfx90a              build/sums
#   make PASSES= BUILD=plain     the same without the passes

# LLVM=-19 chooses clang-19 and its tools.
CLANG ?= clang$(LLVM)
PACKAGER ?= clang-offload-packager$(LLVM)
ATTRIBUTOR ?= attributor
PASSES ?= openmp-opt
BUILD ?= build
GPU ?= gfx90a
CFLAGS ?= -O2
LDLIBS ?= -lomptarget -lomptarget.devicertl

TRIPLE := $(if $(filter sm_%,$(GPU)),nvptx64-nvidia-cuda,amdgcn-amd-amdhsa)
OFFLOAD := -fopenmp --offload-arch=$(GPU) $(GPUFLAGS)
# LLVM's own openmp-opt would make the rewrites that ours refused as wrong. It runs at two steps.
NO_OPENMP_OPT := -openmp-opt-disable

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/sums

# Before LLVM's passes, which would rewrite the kernels themselves.
$(BUILD)/%.device.ll: %.c
	@mkdir -p $(@D)
	$(CLANG) $(CFLAGS) $(OFFLOAD) --offload-device-only -Xclang -disable-llvm-passes \
	    -S -emit-llvm $< -o $@

$(BUILD)/%.device.opt.ll: $(BUILD)/%.device.ll
	$(if $(PASSES),$(ATTRIBUTOR) opt -passes='$(PASSES)' $(OPTFLAGS) $< -o $@,cp $< $@)

$(BUILD)/%.device.bc: $(BUILD)/%.device.opt.ll
	$(CLANG) $(CFLAGS) -Qunused-arguments --target=$(TRIPLE) -nogpulib -mllvm $(NO_OPENMP_OPT) \
	    -c -emit-llvm $< -o $@

$(BUILD)/%.image: $(BUILD)/%.device.bc
	$(PACKAGER) --image=file=$<,triple=$(TRIPLE),arch=$(GPU),kind=openmp -o $@

# The host's half, which carries the device's.
$(BUILD)/%.o: %.c $(BUILD)/%.image
	$(CLANG) $(CFLAGS) $(OFFLOAD) --offload-host-only \
	    -Xclang -fembed-offload-object=$(BUILD)/$*.image -c $< -o $@

# A file without device code needs none of that.
$(BUILD)/main.o: main.c
	@mkdir -p $(@D)
	$(CLANG) $(CFLAGS) -c $< -o $@

# The link adds the device runtime and compiles for the GPU.
$(BUILD)/sums: $(BUILD)/main.o $(BUILD)/sums.o
	$(CLANG) $(CFLAGS) -fopenmp --offload-link -Wl,--offload-opt=$(NO_OPENMP_OPT) \
	    $(LDFLAGS) $^ $(LDLIBS) -o $@

clean:
	rm -rf $(BUILD)
