"""What memory holds."""
