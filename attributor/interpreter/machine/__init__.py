"""Running a program: its threads, frames and memory, and the loop over its code."""
