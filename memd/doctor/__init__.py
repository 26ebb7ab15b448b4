"""Finds what is wrong with memd on this machine, and mends what is safe to mend."""
