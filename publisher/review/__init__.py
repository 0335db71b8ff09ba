"""What a person checks: the names a roster lacks, and how well answers are read."""
