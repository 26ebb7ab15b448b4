"""Keeps the index and the `memory.json` snapshots equal to the disk."""
