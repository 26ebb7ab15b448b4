"""How often the prompt hook gives the note that a real prompt needed, and how often a stray one.

python -m benchmarks.recall DATA [--keyword]

DATA holds notes.jsonl and prompts.jsonl. The weights and thresholds were set on the prompts of
the odd lines, so the two halves are reported apart.
"""

import argparse
import json
import os
import time
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

from benchmarks.harness import Memd, scratch_memd


class Outcome(NamedTuple):
    """What one prompt got. `served` is None for a prompt that needs no note."""

    served: bool | None
    stray: bool
    size: int
    seconds: float


def ask(memd: Memd, prompt: dict[str, Any], notes: list[dict[str, Any]]) -> Outcome:
    """Send the previous reply and the prompt to the hooks, in a conversation of their own."""
    session = os.urandom(8).hex()
    memd.hook("stop", session_id=session, last_assistant_message=prompt["previous_reply"])
    started = time.perf_counter()
    reply = memd.hook("prompt", session_id=session, prompt=prompt["text"])
    seconds = time.perf_counter() - started
    context = json.loads(reply)["hookSpecificOutput"]["additionalContext"] if reply else ""
    given = {note["id"] for note in notes if note["title"] in context}
    return Outcome(
        not given.isdisjoint(prompt["needed"]) if prompt["needed"] else None,
        bool(given - {*prompt["needed"], *prompt["acceptable"]}),
        len(context.encode()),
        seconds,
    )


def report(name: str, outcomes: list[Outcome]) -> None:
    """Print one row of the table."""
    served = fmean(each.served for each in outcomes if each.served is not None)
    stray, size = fmean(each.stray for each in outcomes), fmean(each.size for each in outcomes)
    milliseconds = 1000 * median(each.seconds for each in outcomes)
    print(f"| {name} | {served:.2f} | {stray:.3f} | {size:.0f} | {milliseconds:.0f} |")


def main() -> None:
    """Read the command line and measure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keyword", action="store_true", help="without the model")
    options = parser.parse_args()
    notes, prompts = (
        [json.loads(line) for line in (options.data / name).read_text("utf-8").splitlines()]
        for name in ("notes.jsonl", "prompts.jsonl")
    )
    with scratch_memd(meaning=not options.keyword) as memd:
        memd.cwd = memd.folder / "project"
        memd.cwd.mkdir()
        memd.run("git", "init", "--quiet")
        for note in notes:
            fields = {name: note[name] for name in ("type", "title", "body")}
            memd.memctl("add", *(f"--{name}={value}" for name, value in fields.items()))
        if not options.keyword:
            memd.await_vectors()
        outcomes = [ask(memd, prompt, notes) for prompt in prompts]
    print("| Prompts | Served | Stray | Mean bytes | Median ms |\n|---|---|---|---|---|")
    report("tuned on", outcomes[::2])
    report("the others", outcomes[1::2])
    report("all", outcomes)


if __name__ == "__main__":
    main()
