"""What memory knows of a failed command: notes on its error, and what worked in the past."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import msgspec

from memd.access.digest import Digest, DigestSection, Item, digest_of
from memd.access.offers import offered
from memd.access.scope import keys_of
from memd.access.view import View
from memd.conversations.forks import Lineage
from memd.conversations.turns import command_step
from memd.entries.markdown import shorten
from memd.entries.model import digest
from memd.entries.times import now
from memd.index.filters import Filters
from memd.index.records import Stored, mark
from memd.index.text.remedies import CommandLine, FailedCommand, Remedy, remedies_in
from memd.retrieval.errors import notes_quoting

REMEDY_WIDTH = 700  # enough that no remedy is cut
_BUDGET = 2500
_MOST_NOTES = 2
_TURNS_READ = 8
_SIGNATURES_COUNTED = 100
_SIGNATURES_READ = 12
_MOST_MISTAKES = 3
_FEWEST_CONVERSATIONS = 3
_RECENT_S = 90 * 86_400

type Precedent = tuple[Stored, Remedy]


def for_failure(
    view: View, command: str, output: str, own: Lineage, is_new: Callable[[Stored], bool]
) -> Digest | None:
    """The notes that record this error, and the command that other conversations answered with."""
    among = offered(view, view.current(view.note_vaults), view.scope.agent)
    found = notes_quoting(view.index, output, among)
    notes = [Item(stored, text) for stored, text in found[:_MOST_NOTES] if is_new(stored)]

    step = command_step(command, output)  # in the form that past failures have
    failure = FailedCommand(CommandLine(step.text), step.output)
    others = replace(_history(view), without_marks=[mark("conversation", own.conversation)])
    known = _precedents(view, others, [mark("remedy", each) for each in failure.signatures])
    may_hold = own.context().may_hold
    suited = [(t, remedy) for t, remedy in known if remedy.suits(failure) and not may_hold(t.entry)]
    remedies = [item for item in _most_usual(suited) if is_new(item.stored)]

    sections = [
        DigestSection("## Notes that record this error", notes, 0.6, width=600),
        DigestSection("## This error in an earlier conversation", remedies, 0.4, REMEDY_WIDTH),
    ]
    return digest_of(view, sections, _BUDGET) if notes or remedies else None


def repeated_mistakes(view: View) -> list[Item]:
    """The few mistakes that most of the recent conversations made, each with its remedy."""
    history = _history(view)
    key = ("mistakes", *history.vaults, view.index.generation(history.vaults), now().date())
    recent = replace(history, since=now().timestamp() - _RECENT_S)
    return view.index.cache.get(key, lambda: _repeated(view, recent))


def _repeated(view: View, recent: Filters) -> list[Item]:
    counts = view.index.terms.commonest_marks(recent, mark("remedy", ""), _SIGNATURES_COUNTED)
    frequent = [signature for signature, turns in counts if turns >= _FEWEST_CONVERSATIONS]
    mistakes: list[Item] = []
    covered: set[str] = set()  # one error has a signature for each of its lines
    for _ in range(_SIGNATURES_READ):
        signature = next((each for each in frequent if each not in covered), None)
        if signature is None or len(mistakes) == _MOST_MISTAKES:
            break
        known = [
            (turn, remedy)
            for turn, remedy in _precedents(view, recent, [signature])
            if signature in _marks(remedy)
        ]
        covered.update([signature], *(_marks(remedy) for _, remedy in known))
        groups = ([p for p in known if p[1].suits(remedy.failure)] for _, remedy in known)
        alike = max(groups, key=len, default=[])
        if len({turn.entry.conversation for turn, _ in alike}) >= _FEWEST_CONVERSATIONS:
            mistakes += _most_usual(alike)
    return mistakes


def _history(view: View) -> Filters:
    """This project's turns. What worked in another project may do harm in this one."""
    return Filters(keys_of(vault for vault in view.record_vaults if vault.project))


def _marks(remedy: Remedy) -> list[str]:
    return [mark("remedy", each) for each in remedy.failure.signatures]


def _precedents(view: View, turns: Filters, marks: list[str]) -> list[Precedent]:
    """The remedies in the last few turns with one of these marks, the newest first."""
    if not (marks and turns.vaults):
        return []
    keys, _ = view.index.terms.newest(replace(turns, marks=[marks]), _TURNS_READ)
    return [
        (turn, remedy)
        for turn in view.whole(keys)
        for remedy in reversed(remedies_in(turn.entry.body))
    ]


def _most_usual(precedents: list[Precedent]) -> list[Item]:
    """The newest use of the change that was made most often, if there are any."""
    votes = Counter(remedy.change for _, remedy in precedents)
    ranked = sorted(precedents, key=lambda each: -votes[each[1].change])
    return [_quoted(turn, remedy) for turn, remedy in ranked[:1]]


def _quoted(turn: Stored, remedy: Remedy) -> Item:
    """A remedy as an excerpt of its turn, which counts as shown apart from the turn itself."""
    failure, worked = remedy.failure, remedy.command.portable
    outcome = f"failed ({shorten(failure.error, 120)})" if failure.error else "failed"
    then = "Then this worked" if remedy.is_replacement else "It worked after"
    title = shorten(failure.command.portable, 130)
    entry = msgspec.structs.replace(turn.entry, title=title, version=digest(worked))
    return Item(turn._replace(entry=entry), f"{outcome}. {then}: `{worked}`")
