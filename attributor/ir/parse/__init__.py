"""Reading text into the model."""
