"""What to change: diagnosed and ranked by code, and only then drafted by a model."""
