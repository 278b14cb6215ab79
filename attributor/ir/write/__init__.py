"""Writing the model as text, with what no edit touched as it was read."""
