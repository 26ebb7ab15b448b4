"""Who runs, and on which notes."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import workloads
from benchmarks.harness import PYTHON_PASS, Memd
from benchmarks.race.peers import ClaudeJournal, Qmd
from benchmarks.race.report import BASELINE, MEMD
from benchmarks.timing import Timing, side_by_side


class Peers(NamedTuple):
    """The tools that have to be installed first."""

    journal: ClaudeJournal
    qmd: Qmd


class Field:
    """memd, the other tools, and a copy of the corpus."""

    def __init__(self, memd: Memd, corpus: Path, installed: Path | None) -> None:
        self.memd = memd
        self.folder = memd.folder / "notes"
        self.notes = workloads.copy_notes(corpus, self.folder)
        if (listed := corpus / "queries.txt").exists():
            self.queries = listed.read_text().splitlines()
        else:
            self.queries = workloads.drawn_queries(self.notes, 200, seed=1)
        self.peers = None
        if installed:
            homes = memd.folder / ".peers"
            journal = ClaudeJournal(installed, homes / "journal")
            self.peers = Peers(journal, Qmd(installed, homes / "qmd"))
            workloads.fill_journal(journal, self.notes)

    def beside_python(
        self,
        ours: Callable[[Any], object],
        inputs: Iterable[Any],
        **others: Callable[[Any], object],
    ) -> tuple[Timing, dict[str, Timing]]:
        """Time a whole process of memd's in turn with the start of Python, and any others."""
        calls = {MEMD: ours, **others, BASELINE: lambda _: not self.memd.run(*PYTHON_PASS)}
        timings = side_by_side(calls, inputs)
        return timings.pop(MEMD), timings
