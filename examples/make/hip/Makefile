# A HIP program whose device and host code go through attributor's passes.
#
#   make GPU=gfx90a                                 build/rotate
#   make DEVICE_PASSES= HOST_PASSES= BUILD=plain    the same without the passes

# LLVM=-22 chooses clang-22 and its tools.
CLANG ?= clang$(LLVM)
BUNDLER ?= clang-offload-bundler$(LLVM)
ATTRIBUTOR ?= attributor
DEVICE_PASSES ?= amdgpu-attributor,amdgpu-lower-module-lds
HOST_PASSES ?= hip-direct-launch
BUILD ?= build
GPU ?= gfx90a
CXXFLAGS ?= -O2
LDLIBS ?= -lamdhip64

# Both halves of a file must get the same -cuid, since names that they share are made from it.
HIP = -x hip --offload-arch=$(GPU) -cuid=$* $(CXXFLAGS) $(GPUFLAGS)
AMDGCN := --target=amdgcn-amd-amdhsa -mcpu=$(GPU) -nogpulib
passes = $(if $1,$(ATTRIBUTOR) opt -passes='$1' $(OPTFLAGS) $< -o $@,cp $< $@)

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/rotate

# After LLVM's passes and with the device libraries linked in: LDS is laid out last.
$(BUILD)/%.device.ll: %.hip
	@mkdir -p $(@D)
	$(CLANG) $(HIP) --offload-device-only -S -emit-llvm $< -o $@

$(BUILD)/%.device.opt.ll: $(BUILD)/%.device.ll
	$(call passes,$(DEVICE_PASSES))

$(BUILD)/%.hsaco: $(BUILD)/%.device.opt.ll
	$(CLANG) $(AMDGCN) $(CXXFLAGS) -Qunused-arguments -Xclang -disable-llvm-passes $< -o $@

$(BUILD)/%.hipfb: $(BUILD)/%.hsaco
	$(BUNDLER) -type=o -bundle-align=4096 \
	    -targets=host-$(shell $(CLANG) -dumpmachine),hipv4-amdgcn-amd-amdhsa--$(GPU) \
	    -input=/dev/null -input=$< -output=$@

# The host's half, which carries the device's.
$(BUILD)/%.host.ll: %.hip $(BUILD)/%.hipfb
	$(CLANG) $(HIP) --offload-host-only -Xclang -fcuda-include-gpubinary -Xclang $(BUILD)/$*.hipfb \
	    -Xclang -disable-llvm-passes -S -emit-llvm $< -o $@

$(BUILD)/%.host.opt.ll: $(BUILD)/%.host.ll
	$(call passes,$(HOST_PASSES))

$(BUILD)/%.o: $(BUILD)/%.host.opt.ll
	$(CLANG) $(CXXFLAGS) -Qunused-arguments -c $< -o $@

$(BUILD)/rotate: $(BUILD)/rotate.o
	$(CLANG) $(LDFLAGS) $^ $(LDLIBS) -o $@

clean:
	rm -rf $(BUILD)
