"""A module for each kind of analysis. Its `WORLDS` maps a name to a function of a random
generator, which makes up one study, analyses it and returns a `Verdict`."""
