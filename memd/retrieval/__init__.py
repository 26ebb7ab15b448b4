"""Finds and ranks entries."""
