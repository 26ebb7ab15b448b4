"""Show what the prompt hook would give for a prompt, and why."""

from typing import Annotated

import msgspec

from memd.access.reader import Reader
from memd.access.replies import Answer, Reference
from memd.access.requests import Request
from memd.conversations.prompts import typed_text
from memd.errors import InvalidError
from memd.memory.recall import Asked, digest_for, weigh_prompt
from memd.retrieval.recall import Recalled, Verdict

_NOTES_SHOWN, _TURNS_SHOWN = 6, 3


class WhyRequest(Request, kw_only=True):
    """A prompt, as the first of a new conversation unless it has a previous reply."""

    prompt: str
    reply: Annotated[str, msgspec.Meta(description="What the agent said before it")] = ""


class Weighed(Reference):
    """A candidate. `signals` add up to `score`, and `lead` is what earns the verdict."""

    type: str
    verdict: Verdict
    score: float
    lead: float
    signals: dict[str, float]


class Explanation(Answer, kw_only=True):
    """`context` is what the agent would get. Near misses are among the `candidates`."""

    context: str
    candidates: list[Weighed]


def why(reader: Reader, request: WhyRequest) -> Explanation:
    """Show what the prompt hook would give for a prompt, with the near misses and their signals."""
    if not (prompt := typed_text(request.prompt)):
        raise InvalidError("`prompt` is empty. Give the text of a prompt.")
    vectors = reader.meaning.vectors(wait_for_load=True)
    with reader.view(request) as view:
        weighing = weigh_prompt(view, vectors, Asked(prompt, request.reply))
        digest = digest_for(view, weighing, lambda _: True)
        found = [*weighing.notes[:_NOTES_SHOWN], *weighing.turns[:_TURNS_SHOWN]]
        entries = view.index.entries([each.key for each in found])
        return Explanation(
            context=digest.text if digest else "",
            candidates=[
                Weighed(
                    stored.entry.id,
                    view.scope.by_key[stored.vault].name,
                    stored.entry.title,
                    stored.entry.type,
                    each.verdict,
                    round(each.score, 2),
                    round(each.lead, 2),
                    _rounded(each),
                )
                for each, stored in zip(found, entries, strict=True)
            ],
            state=view.state,
            notices=view.notices,
        )


def _rounded(recalled: Recalled) -> dict[str, float]:
    return {name: round(value, 2) for name, value in recalled.signals.items() if value}
