"""The index, and how a query finds and ranks entries in it."""
