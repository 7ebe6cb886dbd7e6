"""Fields, inputs and steps that several kinds have in common."""
