"""Direct kernel launches."""
