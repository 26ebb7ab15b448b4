"""memd beside other tools."""
