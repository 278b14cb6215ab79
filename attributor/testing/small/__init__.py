"""Small cases: each instruction and each small shape, on operands whose facts vary."""
