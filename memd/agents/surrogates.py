"""Mends the JSON that agents send."""

from memd.entries.surrogates import without_lone_surrogates

__all__ = ["without_lone_surrogates"]
