"""The browser viewer: a loopback server, and the page that it serves."""
