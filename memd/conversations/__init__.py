"""Reads the transcripts that agents keep, and records their turns as Markdown."""
