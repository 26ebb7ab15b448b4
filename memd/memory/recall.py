"""What the prompt hook gives an agent."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from memd.access.digest import Digest, DigestSection, Item, digest_of
from memd.access.offers import offered
from memd.access.view import View
from memd.conversations.forks import Lineage
from memd.entries.turns import prompt_and_reply
from memd.index.filters import Filters
from memd.index.records import Stored
from memd.index.text.passages import Snippet
from memd.retrieval.excerpts import excerpt
from memd.retrieval.recall import Recall, Recalled, Verdict

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorIndex

_BUDGET = 2500
_NOTE_WIDTH, _TURN_WIDTH = 600, 400

IsNew = Callable[[Stored], bool]


class Asked(NamedTuple):
    """A prompt, the agent's reply before it, and the agent's id for their conversation."""

    prompt: str
    reply: str = ""
    conversation: str = ""


class Weighing(NamedTuple):
    """The candidates for a prompt, best first, and the rarity of each of its terms."""

    notes: list[Recalled]
    turns: list[Recalled]
    rarities: dict[str, float]


def weigh_prompt(view: View, vectors: VectorIndex | None, asked: Asked) -> Weighing:
    """Score the notes and the past turns that may bear on a prompt."""
    recall = Recall.of(view.index, vectors, asked.prompt, asked.reply)
    notes = view.current(view.note_vaults)
    history = Filters([vault.key for vault in view.record_vaults])
    own = Lineage(view.store.places, asked.conversation).context()
    return Weighing(
        recall.notes(offered(view, notes, view.scope.agent)),
        recall.turns(history, own.may_hold),
        recall.prompt.keywords.rarities,
    )


def digest_for(view: View, weighing: Weighing, is_new: IsNew) -> Digest | None:
    """The sure candidates in full and the likely ones by title, or nothing.

    One that the conversation has seen already is left out, and none takes its place.
    """

    def items(found: list[Recalled], verdict: Verdict) -> list[Item]:
        chosen = [each for each in found if each.verdict == verdict]
        quoted = []
        for each, stored in zip(chosen, view.index.entries([c.key for c in chosen]), strict=True):
            if is_new(stored):
                snippet = view.index.catalog.snippet(stored, weighing.rarities, each.passage)
                quoted.append(_quoted(stored, snippet, frozenset(weighing.rarities)))
        return quoted

    sections = [
        DigestSection("## For this prompt", items(weighing.notes, "sure"), width=_NOTE_WIDTH),
        DigestSection("## Maybe worth reading", items(weighing.notes, "likely"), width=0),
        DigestSection(
            "## Said in an earlier conversation", items(weighing.turns, "sure"), width=_TURN_WIDTH
        ),
    ]
    return digest_of(view, sections, _BUDGET) if any(each.items for each in sections) else None


def _quoted(stored: Stored, match: Snippet, terms: frozenset[str]) -> Item:
    """An entry with its matching passage. A turn whose prompt matches is given with its answer."""
    entry = stored.entry
    prompt = prompt_and_reply(entry.body)[0] if entry.agent else ""
    if prompt and match.lines_above <= prompt.count("\n") + 1:
        asked = excerpt(prompt.split("\n", max(match.lines_above - 1, 0))[-1], "", terms)
        return Item(
            stored._replace(entry=msgspec.structs.replace(entry, title=asked or entry.title))
        )
    return Item(stored, f"{entry.abstract} {match.text}".strip())
