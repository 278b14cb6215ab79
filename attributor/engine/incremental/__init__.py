"""Bringing a recorded solve up to date after an edit, or under an assumption."""
