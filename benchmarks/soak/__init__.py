"""Crashes and load, for as long as one likes."""
