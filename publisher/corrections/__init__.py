"""Corrections: filing one, deciding it, and publishing what changed."""
