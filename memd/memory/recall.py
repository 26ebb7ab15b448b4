"""The entries that bear on what an agent is doing right now."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from memd.access.digest import Digest, DigestSection, Item, digest_of
from memd.access.offers import offered
from memd.access.view import View
from memd.index.filters import Filters
from memd.index.records import Stored
from memd.retrieval.recall import clearly_relevant

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorIndex

_PROMPT_CHARS = 2000
_FOR_PROMPT = 3
_BUDGET = 2500

IsNew = Callable[[Stored], bool]


def for_prompt(
    view: View, library: VectorIndex | None, prompt: str, is_new: IsNew
) -> Digest | None:
    """The few entries that clearly bear on a prompt, or nothing."""
    found = clearly_relevant(
        view.index, prompt[:_PROMPT_CHARS], _offered(view), _FOR_PROMPT, library
    )
    items = [
        Item(stored, f"{stored.entry.abstract} {snippet.text}".strip())
        for stored, snippet in found
        if is_new(stored)
    ]
    block = DigestSection("## Possibly relevant to this prompt", items, width=600)
    return digest_of(view, [block], _BUDGET) if items else None


def _offered(view: View, *marks: Sequence[str]) -> Filters:
    notes = [vault for vault in view.scope.vaults if vault.holds_notes]
    return offered(view, view.current(notes, *marks), view.scope.agent)
