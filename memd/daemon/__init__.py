"""The daemon's process: its lock, start, stop, logs and service units."""
