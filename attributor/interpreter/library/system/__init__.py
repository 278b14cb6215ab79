"""The parts of the C library that reach outside the program: files, time and the process."""
