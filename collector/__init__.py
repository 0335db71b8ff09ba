"""Everything that brings runs in: providers, the weekly plan, and imports."""
