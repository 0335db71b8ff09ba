"""The nouns (settings, roster, prompt pack, run) and the store that keeps the runs."""
