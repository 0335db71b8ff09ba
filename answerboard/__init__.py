"""The command line and the weekly cycle: parse, call, print."""
