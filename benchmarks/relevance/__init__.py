"""How well memd ranks."""
