"""What a person or a model should be told beside a result, in the same words everywhere."""

import shlex

from memd.access.replies import Hit, Neighbour, Results, Summary, Written
from memd.evidence import Drift

_MOST_DESCRIBED = 3


def remarks_on(entry: Summary) -> list[str]:
    """Why an entry may no longer hold, or why it is here."""
    remarks = []
    if entry.superseded_by:
        remarks.append(f"superseded by {', '.join(entry.superseded_by)}")
    elif entry.withdrawn:
        remarks.append("its status says that it no longer holds")
    if entry.resolved_by == [entry.id]:
        remarks.append("done")
    elif entry.resolved_by:
        remarks.append(f"resolved by {', '.join(entry.resolved_by)}")
    if isinstance(entry, Hit) and entry.matched:
        remarks.append(f"supersedes {entry.matched}, which matched")
    if entry.drift:
        remarks.append(describe(entry.drift))
    return remarks


def remarks_on_search(results: Results) -> list[str]:
    """Spellings that were changed, and why the results may be incomplete."""
    spellings = [
        f"Searched for {new} instead of {old}." for old, new in results.corrections.items()
    ]
    return spellings + results.notices


def remarks_on_write(written: Written) -> list[str]:
    """What happened to a write besides being stored."""
    remarks = []
    if written.duplicate:
        remarks.append("This was there already, so nothing was written.")
    if written.redacted:
        remarks.append(f"Replaced with [REDACTED]: {', '.join(written.redacted)}.")
        remarks += [f"  {line}" for line in written.redacted_lines]
    remarks += [
        f"Similar to {each.id} ({each.title}). If this replaces it, supersede it."
        for each in written.similar
    ]
    return remarks + [f"Warning: {warning}" for warning in written.warnings]


def how_to_restore(entry_id: str) -> str:
    """The sentence that tells how to undo the forgetting of an entry."""
    return f"`memctl restore {shlex.quote(entry_id)}` brings it back."


def describe(drift: list[Drift]) -> str:
    """A few words on the citations whose code has changed or moved, the stale ones first."""
    words = [in_words(each) for each in sorted(drift, key=lambda each: not each.is_stale)]
    if rest := words[_MOST_DESCRIBED:]:
        words[_MOST_DESCRIBED:] = [f"and {len(rest)} more"]
    return "; ".join(words)


def in_words(drift: Drift) -> str:
    """What has become of one citation."""
    if drift.state == "moved":
        return f"{drift.citation} is now at {drift.now}"
    if drift.state == "gone":
        return f"STALE: {drift.citation} is gone"
    return f"STALE: {drift.citation} has changed{f' (now {drift.now})' if drift.now else ''}"


def quote_neighbour(neighbour: Neighbour) -> list[str]:
    """The prompt and the reply of the turn before or after another, as quotations."""
    said = {"User": neighbour.prompt, "Agent": neighbour.reply}
    return [f"> {speaker}: {text}" for speaker, text in said.items() if text]
