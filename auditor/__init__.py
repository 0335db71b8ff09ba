"""The private audit of one brand."""
