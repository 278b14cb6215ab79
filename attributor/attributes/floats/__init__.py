"""What a floating-point value can be, and how subnormal ones are treated."""
