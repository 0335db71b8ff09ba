"""A model's reading of an answer. It is private, and decides neither presence nor a score."""
