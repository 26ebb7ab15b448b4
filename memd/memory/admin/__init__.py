"""Operations on vaults and on memd itself: set up, check, sync and report."""
