"""Decides which entries bear on a prompt clearly enough to be offered unasked.

The score of a real prompt's best entry varies too much for a fixed bar. What tells a needed entry
from a chance match is its lead over the entries that come next. docs/recall.md has the method.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Literal, NamedTuple

from memd.entries.model import Entry
from memd.entries.turns import prompt_and_reply
from memd.index.filters import Filters
from memd.index.reader import IndexReader
from memd.retrieval.candidates import Candidate, gather, keys_of
from memd.retrieval.keywords import KeywordMatches
from memd.retrieval.prompts import Keywords, Prompt, embed_reply

if TYPE_CHECKING:
    from memd.index.vectors.encoder import QueryEmbedding
    from memd.index.vectors.vector_index import VectorIndex

Verdict = Literal["sure", "likely", "no"]

_FOR_PROMPT, _FOR_REPLY = 12, 4  # candidates, by keyword and again by meaning
_RIVALS = 5
_MOST_OFFERED = 3
_SHORT_PROMPT_TERMS = 8  # with this many, the previous reply counts half
_ROUTINE_PENALTY = 34  # of lead, for each unit of the prompt's cosine with routine requests
_QUESTION_ALLOWANCE = 2  # a question is spared this much of that penalty
_SMALL_TALK_FROM = 0.55
_FEWEST_WORDS = 2  # that an entry must hold to be offered by keyword alone


class _Policy(NamedTuple):
    """The weight of each signal, and the leads that an entry needs.

    The rivals' mean score is kept within `rivals`. A small vault has no close rivals, which must
    not make a weak match stand out, and several good entries must not hide one another.
    """

    weights: Mapping[str, float]
    rivals: tuple[float, float]
    likely: float
    sure: float


_BLENDED = _Policy(
    {
        "meaning": 10,
        "cosine": 2,
        "sentence": 3,
        "keyword": 2.3,
        "reply_cosine": 9,
        "reply_keyword": 8.5,
    },
    rivals=(4.5, 10),
    likely=0.35,
    sure=2,
)
_BY_KEYWORD = _Policy({"keyword": 3}, rivals=(1.2, 3), likely=0.7, sure=1.5)


@dataclass
class Recalled:
    """An entry that was considered. `signals` has what each signal added to its score."""

    key: int
    signals: dict[str, float]
    passage: int | None
    lead: float = 0
    verdict: Verdict = "no"

    @property
    def score(self) -> float:
        return sum(self.signals.values())


@dataclass(frozen=True)
class Recall:
    """One prompt, with the reply that came before it, against one state of the index."""

    index: IndexReader
    vectors: VectorIndex | None
    prompt: Prompt
    reply: str

    @classmethod
    def of(
        cls, index: IndexReader, vectors: VectorIndex | None, text: str, reply: str = ""
    ) -> Recall:
        prompt = Prompt.of(index.terms, text, vectors.encoder if vectors else None)
        return cls(index, vectors, prompt, reply if prompt.refers_back else "")

    def notes(self, filters: Filters) -> list[Recalled]:
        """The candidates among notes, best first. After the first, only a sure one is offered."""
        found, policy = self._ranked(filters, self.reply, self.prompt.sentences)
        self._judge(found, policy)
        for each in found[1:]:
            each.verdict = "likely" if each.verdict == "sure" else "no"
        return found

    def turns(self, filters: Filters, is_known: Callable[[Entry], bool]) -> list[Recalled]:
        """Each conversation's best turn that the agent does not know.

        The first is offered if it is sure, unless the agent was interrupted before it answered.
        """
        found, policy = self._ranked(filters)
        entries = self.index.entries([each.key for each in found])
        turns = {stored.key: stored.entry for stored in entries}
        best: dict[str, Recalled] = {}
        for each, stored in zip(found, entries, strict=True):
            if not is_known(stored.entry):
                best.setdefault(stored.entry.conversation, each)
        found = list(best.values())
        # Where many turns match well, the prompt is a habit, and none of them is news.
        self._judge(found, policy._replace(rivals=(policy.rivals[1], float("inf"))))
        for rank, each in enumerate(found):
            is_offered = rank == 0 and each.verdict == "sure" and _is_answered(turns[each.key])
            each.verdict = "sure" if is_offered else "no"
        return found

    def _ranked(
        self, filters: Filters, reply: str = "", sentences: Sequence[QueryEmbedding] = ()
    ) -> tuple[list[Recalled], _Policy]:
        prompt, vectors = self.prompt, self.vectors
        if not self.index.terms.size_of(filters.vaults):
            return [], _BY_KEYWORD
        matches = KeywordMatches(self.index.terms, filters, prompt.keywords.query)
        scan = vectors.scan(prompt.embedding, filters) if vectors and prompt.embedding else None
        candidates = gather(matches, _FOR_PROMPT, scan)
        # The words alone also decide while the best match by keyword waits to be embedded.
        policy = _BLENDED if candidates and candidates[0].cosine is not None else _BY_KEYWORD
        from_reply = {}
        if vectors and reply and policy is _BLENDED:
            from_reply = self._reply_signals(vectors, reply, filters, candidates)
            candidates += gather(matches, 0, scan, also=from_reply.keys() - keys_of(candidates))
        scans = [vectors.scan(each, filters) for each in sentences] if vectors else []
        by_sentence = [scan.similarities(keys_of(candidates)) for scan in scans]
        found = []
        for each in candidates:
            cosines = [near[each.key].cosine for near in by_sentence if each.key in near]
            signals = {
                "meaning": each.meaning,
                "cosine": each.cosine or 0,
                "sentence": max([each.cosine or 0, *cosines]),
                "keyword": prompt.keywords.strength(each.bm25),
                **from_reply.get(each.key, {}),
            }
            weighted = {name: w * signals.get(name, 0) for name, w in policy.weights.items()}
            found.append(Recalled(each.key, weighted, each.passage))
        return sorted(found, key=lambda each: -each.score), policy

    def _reply_signals(
        self, vectors: VectorIndex, reply: str, filters: Filters, others: Sequence[Candidate]
    ) -> dict[int, dict[str, float]]:
        """How well entries match the reply. The less the prompt says itself, the more it counts."""
        keywords = Keywords.of(self.index.terms, reply)
        matches = KeywordMatches(self.index.terms, filters, keywords.query)
        scan = vectors.scan(embed_reply(vectors.encoder, reply), filters)
        share = 1 / (1 + len(self.prompt.keywords.rarities) / _SHORT_PROMPT_TERMS)
        return {
            each.key: {
                "reply_cosine": share * (each.cosine or 0),
                "reply_keyword": share * keywords.strength(each.bm25),
            }
            for each in gather(matches, _FOR_REPLY, scan, also=keys_of(others))
        }

    def _judge(self, found: Sequence[Recalled], policy: _Policy) -> None:
        """Set each entry's lead over its rivals, and the verdict that the lead earns."""
        least, most = policy.rivals
        allowance = _QUESTION_ALLOWANCE * self.prompt.is_question
        penalty = max(_ROUTINE_PENALTY * self.prompt.routine - allowance, 0)
        rivals = [each.score for each in found[1 : 1 + _RIVALS]]
        level = min(max(fmean(rivals or [0]), least), most)
        for each in found:
            each.lead = each.score - level - penalty
        leaders = [each for each in found[:_MOST_OFFERED] if each.lead >= policy.likely]
        if self.prompt.small_talk >= _SMALL_TALK_FROM:
            return
        for each in leaders if "meaning" in policy.weights else self._holding_words(leaders):
            each.verdict = "sure" if each.lead >= policy.sure else "likely"

    def _holding_words(self, found: Sequence[Recalled]) -> list[Recalled]:
        held = self.index.terms.terms_held(self.prompt.keywords.known, [each.key for each in found])
        return [each for each in found if held.get(each.key, 0) >= _FEWEST_WORDS]


def _is_answered(turn: Entry) -> bool:
    """A version 1 record names no agent, and is a whole conversation."""
    return not turn.agent or bool(prompt_and_reply(turn.body)[1])
