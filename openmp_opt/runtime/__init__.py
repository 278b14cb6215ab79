"""The device runtime's functions and limits, and how a kernel starts it."""
