"""Planting faults in the user's rule, to see which of them a check would miss."""
