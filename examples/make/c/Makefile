# A C program with a static library.
#
#   make                                   build/words, each file through the passes
#   make OPTIONS=--whole-program           the same, with the passes run once at the link
#   make LAUNCHER= BUILD=plain             without the passes

# LLVM=-22 chooses clang-22.
CLANG ?= clang$(LLVM)
LAUNCHER ?= attributor cc $(OPTIONS)
CC = $(LAUNCHER) $(CLANG)
CFLAGS ?= -O2 -g -Wall
BUILD ?= build

$(BUILD)/words: $(BUILD)/main.o $(BUILD)/libwords.a
	$(CC) $(LDFLAGS) $^ -o $@

$(BUILD)/libwords.a: $(BUILD)/table.o $(BUILD)/words.o
	$(AR) rcs $@ $^

$(BUILD)/%.o: %.c words.h
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c $< -o $@
