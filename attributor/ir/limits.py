"""The limits on input. docs/reference/ir.md states them."""

MAX_FILE_BYTES = 1 << 30
MAX_NESTING = 150
MAX_TYPE_PARTS = 100_000  # of a type that is another name for one, once it is written out
MAX_INTEGER_BITS = 1 << 23
MAX_DIGITS = 100_000

TOO_LARGE = "the input is larger than the limit of 1 GiB"
TOO_DEEP = f"this is nested deeper than the limit of {MAX_NESTING} levels"
