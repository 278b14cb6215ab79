"""What holds of kernels, of their sequential code and of their regions."""
