"""The C++ runtime of the Itanium ABI, and the compiled parts of libstdc++."""
