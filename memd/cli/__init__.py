"""The commands of `memctl`, and their output."""
