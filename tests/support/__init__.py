"""What the tests share: a user, stand-ins, and ways to confine a process."""
