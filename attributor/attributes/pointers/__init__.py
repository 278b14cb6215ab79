"""What a pointer points into, and what is done through it."""
