"""Long-term memory for coding agents, kept as plain Markdown."""
