"""The notes and rules that bear on the files that an agent has just read or edited."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from memd.access.digest import Digest, DigestSection, Item, digest_of
from memd.access.offers import offered, rules_for
from memd.access.view import View
from memd.entries.citations import Citation
from memd.index.filters import Filters
from memd.index.records import CITING, Stored, citations, mark
from memd.vaults.formats.memcrate import label
from memd.vaults.projects import Project

_MOST_SHOWN = 5
_CITING_EXAMINED = 100
_BUDGET = 2500
_WARNINGS = ("correction", "failure", "convention")


def for_files(view: View, paths: Sequence[str], is_new: Callable[[Stored], bool]) -> Digest | None:
    """The entries that cite one of these absolute paths, warnings first, and the rules for them."""
    project = view.scope.project
    if project is None or not paths:
        return None
    notes = offered(view, view.current(view.note_vaults), view.scope.agent)
    rules = [Item(each) for each in rules_for(view, notes, paths) if is_new(each)]
    if view.count(Filters(notes.vaults, [[CITING]])):  # otherwise git need not be asked
        paths = [*paths, *view.former_paths(paths)]
    citing = replace(notes, marks=[[mark("cites", path) for path in paths]])
    found = [
        Item(stored)
        for stored in view.index.newest(citing, _CITING_EXAMINED)
        if is_new(stored) and Item(stored) not in rules and _cites_any(view, project, stored, paths)
    ]
    found.sort(key=lambda item: item.stored.entry.type not in _WARNINGS)
    sections = [
        DigestSection("## Notes that cite this file", found[:_MOST_SHOWN], width=400),
        DigestSection("## Rules for this file", rules[:_MOST_SHOWN], width=600),
    ]
    return digest_of(view, sections, _BUDGET) if found or rules else None


def _cites_any(view: View, project: Project, stored: Stored, paths: Sequence[str]) -> bool:
    named = [label(each) for each in stored.entry.projects]
    is_own = view.scope.by_key[stored.vault].project is not None or label(project.name) in named
    if named and not is_own:
        return False
    return any(
        _means(citation, path, project.checkout.root, is_own=is_own)
        for citation in citations(stored.entry)
        for path in paths
    )


def _means(citation: Citation, path: str, root: str, *, is_own: bool) -> bool:
    if not is_own and "/" not in citation.path:
        return False  # every project has a README.md
    cited = os.path.join(root, citation.path)
    # People leave out the first folders, so the end of a path counts unless it is a file itself.
    return cited == path or (path.endswith(f"/{citation.path}") and not os.path.exists(cited))
