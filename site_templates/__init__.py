"""Templates and assets. A workspace overrides one with a file of the same name."""
