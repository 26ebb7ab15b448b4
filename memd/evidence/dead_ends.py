"""Finds evidence that leads nowhere: a file that is missing, or lines that it does not have."""

from functools import lru_cache
from pathlib import Path

from memd.entries.citations import Citation, find_citations, parse_citation
from memd.evidence import worktree
from memd.host.files import stamp


def dead_ends(checkout: Path, evidence: list[str]) -> dict[str, str]:
    """The fault of each citation that leads nowhere. A URL or a remark is not a citation."""
    citations = [each for each in map(parse_citation, evidence) if each and _names_a_file(each)]
    return {str(each): f"{each} {fault}" for each in citations if (fault := _fault(checkout, each))}


def _names_a_file(citation: Citation) -> bool:
    return bool(citation.start) or citation in find_citations(citation.path)


def _fault(checkout: Path, citation: Citation) -> str | None:
    path = worktree.locate(checkout, citation)
    if path is None:
        return "is outside the checkout, so it cannot be checked"
    if not worktree.exists(checkout, path):
        return "names a file that is not in the checkout"
    lines = _line_count(checkout, path, stamp(f"{checkout}/{path}")) if citation.end else None
    if lines is not None and (citation.end or 0) > lines:
        return f"goes past the end of its file, which is at line {lines}"
    return None


@lru_cache(maxsize=4096)
def _line_count(checkout: Path, path: str, _stamp: str | None) -> int | None:
    content = worktree.read(checkout, path)
    return None if content is None else len(content.splitlines())
