"""Prolific's API, and what to conclude from its replies. No Django."""
