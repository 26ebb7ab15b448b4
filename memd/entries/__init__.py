"""What an entry is and how its text is read and written. Nothing here does I/O."""
