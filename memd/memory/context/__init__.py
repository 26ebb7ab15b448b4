"""What agents are told unasked, and the record of their conversations."""
