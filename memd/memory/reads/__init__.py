"""Operations that read memory: search, list and show, and what the viewer and completions ask."""
