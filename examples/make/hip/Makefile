# A HIP program. Building needs no GPU.
#
#   make GPU=gfx90a                build/rotate
#   make LAUNCHER= BUILD=plain     the same without the passes

# LLVM=-22 chooses clang-22.
CLANG ?= clang$(LLVM)
LAUNCHER ?= attributor cc $(OPTIONS)
GPU ?= gfx90a
CXX = $(LAUNCHER) $(CLANG)
CXXFLAGS ?= -O2
LDLIBS ?= -lamdhip64
BUILD ?= build

$(BUILD)/rotate: $(BUILD)/rotate.o
	$(CXX) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/%.o: %.hip
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) --offload-arch=$(GPU) $(GPUFLAGS) -c $< -o $@
