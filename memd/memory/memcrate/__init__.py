"""Memcrate's load, save and pin."""
