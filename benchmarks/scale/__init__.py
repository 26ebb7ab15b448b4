"""Everything that memd offers, at several sizes."""
