"""Text processing that needs no index: terms, passages and the parsing of queries."""
