"""Making, revising and opening a study."""
