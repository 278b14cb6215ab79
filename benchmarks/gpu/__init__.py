"""The size of GPU kernels as clang builds them, and as it does behind `attributor cc`."""
