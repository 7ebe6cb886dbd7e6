"""Watching participants, screening them, and erasing them."""
