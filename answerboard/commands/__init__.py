"""Commands parse their arguments, call one thing and print."""
