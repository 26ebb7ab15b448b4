"""The entries that bear on what an agent is doing right now."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from memd.access.digest import Digest, DigestSection, Item, digest_of
from memd.access.offers import offered, rules_for
from memd.access.view import View
from memd.entries.citations import Citation
from memd.index.filters import Filters
from memd.index.records import Stored, citations, mark
from memd.retrieval.recall import clearly_relevant
from memd.vaults.formats.memcrate import label
from memd.vaults.projects import Project

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorIndex

_PROMPT_CHARS = 2000
_FOR_PROMPT = 3
_FOR_FILE = 5
_CITING_EXAMINED = 100
_BUDGET = 2500
_WARNINGS = ("correction", "failure", "convention")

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


def for_files(view: View, paths: Sequence[str], is_new: IsNew) -> Digest | None:
    """The entries whose evidence or text cites one of these absolute paths, warnings first."""
    project = view.scope.project
    if project is None or not paths:
        return None
    citing = _offered(view, [mark("cites", path) for path in paths])
    found = [
        stored
        for stored in view.index.newest(citing, _CITING_EXAMINED)
        if is_new(stored) and _cites_any(view, project, stored, paths)
    ]
    found.sort(key=lambda stored: stored.entry.type not in _WARNINGS)
    rules = [Item(each) for each in rules_for(view, _offered(view), paths) if is_new(each)]
    found = [stored for stored in found if Item(stored) not in rules]
    block = DigestSection(
        "## Notes that cite this file", [Item(s) for s in found[:_FOR_FILE]], width=400
    )
    by_glob = DigestSection("## Rules for this file", rules[:_FOR_FILE], width=600)
    return digest_of(view, [block, by_glob], _BUDGET) if found or rules else None


def _offered(view: View, *marks: Sequence[str]) -> Filters:
    notes = [vault for vault in view.scope.vaults if vault.holds_notes]
    return offered(view, view.current(notes, *marks), view.scope.agent)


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
