"""HTTP and JSON on the daemon's socket."""
