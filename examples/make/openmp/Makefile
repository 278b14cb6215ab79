# An OpenMP program with a `target` region. Building needs no GPU.
#
#   make GPU=gfx90a                build/sums
#   make LAUNCHER= BUILD=plain     the same without the passes

# LLVM=-22 chooses clang-22.
CLANG ?= clang$(LLVM)
LAUNCHER ?= attributor cc $(OPTIONS)
GPU ?= gfx90a
CC = $(LAUNCHER) $(CLANG) -fopenmp --offload-arch=$(GPU) $(GPUFLAGS)
CFLAGS ?= -O2
BUILD ?= build

$(BUILD)/sums: $(BUILD)/main.o $(BUILD)/sums.o
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c $< -o $@
