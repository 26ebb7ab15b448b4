"""Storage, text analysis and vectors. Nothing here ranks."""
