"""Pure functions from answers to figures. No database, clock or network."""
