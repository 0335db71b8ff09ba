"""Stability studies, and the calibration of the method against a known truth."""
