"""The static site, built from promoted snapshots alone."""
