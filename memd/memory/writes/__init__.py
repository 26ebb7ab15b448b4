"""Operations that add, change and remove entries."""
