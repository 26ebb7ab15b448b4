"""The operations. Commands, routes, hooks, MCP and the viewer only translate to these."""
