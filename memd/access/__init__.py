"""What operations are built from: scopes, views of the index, the write path, and their types."""
