"""Measurements of speed, memory and ranking. Each takes its data folder as an argument."""
