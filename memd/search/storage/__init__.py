"""The disposable index: entries whole in SQLite, and their terms in tantivy."""
