"""The machine that memd runs on: its folders, settings, files and git."""
