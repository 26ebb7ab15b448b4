"""What coding agents touch: hooks, MCP tools, and their installation."""
