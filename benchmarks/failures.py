"""How often the failure hook names a command, and how often that is the one that then worked.

    python -m benchmarks.failures DATA [--verbose]

DATA holds transcripts as `AGENT/PROJECT/CONVERSATION.jsonl`. Each project's turns are replayed in
the order in which they began, so a failure sees only earlier turns. There are no notes.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from memd.access.requests import Request
from memd.agents.hooks import run_hook
from memd.conversations.readers import READERS
from memd.conversations.sources import Assignment, read_batch, transcripts_in
from memd.conversations.turns import Cursor
from memd.core import Memory
from memd.entries.turns import Step, Turn
from memd.host.places import Places

_NAMED = re.compile(r"“(?P<failed>.*?)” … “failed.*(?P<how>worked|after): `(?P<named>.*)`")
_NEXT_COMMANDS = 4


def turns_by_project(data: Path) -> dict[str, list[Turn]]:
    """Each project's turns, in order of time."""
    projects: defaultdict[str, dict[str, Turn]] = defaultdict(dict)
    for agent in READERS:
        for path in sorted((data / agent).rglob("*.jsonl")):
            assignments = [Assignment(t, Cursor()) for t in transcripts_in([(agent, str(path))])]
            for excerpt in filter(None, read_batch(assignments)):
                for turn in excerpt.turns:
                    projects[path.relative_to(data / agent).parts[0]].setdefault(turn.id, turn)
    return {name: sorted(each.values(), key=lambda t: t.time) for name, each in projects.items()}


def replay(
    memory: Memory, checkout: Path, turns: list[Turn]
) -> Iterator[tuple[Step, str, list[Step], float]]:
    """Each failure, with the hook's context, the steps after it, and the hook's time in seconds."""
    unrecorded: list[Turn] = []
    for turn in turns:
        turn.folder, turn.remote = str(checkout), ""
        for at, step in enumerate(turn.steps, 1):
            if step.kind != "Failed":
                continue
            if unrecorded:
                memory.follower.recorder.add(unrecorded)
                with memory.reader.view(Request(cwd=turn.folder)):  # waits for the index
                    unrecorded = []
            started = time.perf_counter()
            context = _hook(memory, turn, step)
            yield step, context, turn.steps[at:], time.perf_counter() - started
        unrecorded.append(turn)
    memory.follower.recorder.add(unrecorded)


def verdict(context: str, following: Sequence[Step]) -> str:
    """Whether one of the next successful commands is the named one, or makes the same change."""
    quoted = _NAMED.search(context)
    if quoted is None:
        raise SystemExit(f"no command can be found in {context!r}")
    failed, named = _words(quoted["failed"]), _words(quoted["named"])
    added, dropped = (
        (named - failed, failed - named) if quoted["how"] == "worked" else (named, set())
    )
    worked = [_words(step.text) for step in following if step.kind == "Ran"][:_NEXT_COMMANDS]
    if named in worked:
        return "same command"
    kept = named & failed
    is_same_change = any(
        added <= each and not dropped & each and 2 * len(kept & each) >= len(kept)
        for each in worked
    )
    return "same change" if is_same_change else "other"


def _words(command: str) -> set[str]:
    return set(re.sub(r"\d+", "0", command.replace("2>&1", "")).split())


def _hook(memory: Memory, turn: Turn, failed: Step) -> str:
    payload = {
        "session_id": turn.conversation,
        "tool_name": "Bash",
        "tool_input": {"command": failed.text},
        "error": failed.output,
    }
    reply = run_hook(memory, "failure", json.dumps(payload).encode(), turn.folder, lambda: True)
    return str(json.loads(reply)["hookSpecificOutput"]["additionalContext"]) if reply else ""


def main() -> None:
    """Replay each project in a scratch folder, and print its figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--verbose", action="store_true", help="print all that the hook says")
    options = parser.parse_args()
    for project, turns in turns_by_project(options.data).items():
        with tempfile.TemporaryDirectory(prefix="memd-") as scratch:
            checkout = Path(scratch).resolve() / "project"
            subprocess.run(["git", "init", "-q", checkout], check=True)
            home = checkout.parent
            places = Places(home, home / ".claude", home, home, home / "data", home / "cache")
            places.prepare()
            verdicts, seconds, edited = Counter[str](), [], 0
            with Memory(places, in_daemon=False) as memory:
                for step, context, following, took in replay(memory, checkout, turns):
                    seconds.append(took)
                    actions = [each.kind for each in following if each.kind != "Agent"]
                    edited += "Changed" in actions[:_NEXT_COMMANDS]
                    if context:
                        verdicts[judged := verdict(context, following)] += 1
                        if options.verbose:
                            then = [each.text[:100] for each in following if each.kind == "Ran"]
                            print(f"{judged}: {step.text[:200]!r}\n{context}\nthen {then[:3]}\n")
        if seconds:
            print(
                f"{project}: {len(seconds)} failures, {edited} followed by an edit; "
                f"spoke on {verdicts.total()} "
                f"{dict(verdicts)}; median {statistics.median(seconds) * 1000:.1f} ms, "
                f"slowest {max(seconds) * 1000:.0f} ms"
            )


if __name__ == "__main__":
    main()
