# A C program, with attributor's passes between clang and the linker.
#
#   make                         build/words, each file through the passes
#   make whole                   build/words-whole, the linked program through the passes
#   make PASSES= BUILD=plain     the same without them

# LLVM=-19 chooses clang-19 and its tools.
CLANG ?= clang$(LLVM)
LLVM_LINK ?= llvm-link$(LLVM)
ATTRIBUTOR ?= attributor
PASSES ?= attributor
BUILD ?= build
CFLAGS ?= -O2 -g -Wall

SOURCES := main.c table.c words.c
MODULES := $(SOURCES:%.c=$(BUILD)/%.ll)

.PHONY: all whole clean
.DELETE_ON_ERROR:
.SECONDARY:
# Or make's own rule from .c to .o, being shorter, would be chosen over ours.
.SUFFIXES:

all: $(BUILD)/words
whole: $(BUILD)/words-whole

# The IR as the front end makes it for -O2. LLVM's own passes come later.
$(BUILD)/%.ll: %.c
	@mkdir -p $(@D)
	$(CLANG) $(CFLAGS) -MMD -MP -Xclang -disable-llvm-passes -S -emit-llvm $< -o $@

$(BUILD)/%.opt.ll: $(BUILD)/%.ll
	$(if $(PASSES),$(ATTRIBUTOR) opt -passes='$(BEFORE)$(PASSES)' $(PUBLIC) $(OPTFLAGS) $< -o $@,cp $< $@)

# Flags such as -I are of no use here, which -Werror would not forgive.
$(BUILD)/%.o: $(BUILD)/%.opt.ll
	$(CLANG) $(CFLAGS) -Qunused-arguments -c $< -o $@

$(BUILD)/words: $(MODULES:.ll=.o)
	$(CLANG) $(LDFLAGS) $^ $(LDLIBS) -o $@

# With every caller in sight, facts cross the files.
$(BUILD)/whole.ll: $(MODULES)
	$(LLVM_LINK) -S $^ -o $@

$(BUILD)/whole.opt.ll: PUBLIC := -internalize-public-api-list=main
$(BUILD)/whole.opt.ll: BEFORE := internalize,

$(BUILD)/words-whole: $(BUILD)/whole.o
	$(CLANG) $(LDFLAGS) $^ $(LDLIBS) -o $@

clean:
	rm -rf $(BUILD)

-include $(MODULES:.ll=.d)
