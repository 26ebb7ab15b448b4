"""The daemon from outside: asking it, stopping it, and handing it to a service manager."""
