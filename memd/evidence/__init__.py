"""Checks the code that entries cite against the code as it stood when they were written."""

from memd.evidence.checker import Evidence
from memd.evidence.claims import Claim, Drift
from memd.evidence.worktree import last_saved

__all__ = ["Claim", "Drift", "Evidence", "last_saved"]
