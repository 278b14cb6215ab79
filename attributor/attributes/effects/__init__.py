"""What a function or a call does besides computing its result."""
