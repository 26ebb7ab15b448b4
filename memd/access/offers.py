"""Which entries an agent may be given without asking for them."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from memd.access.view import View
from memd.entries.model import TEMPLATE
from memd.host.patterns import matcher
from memd.index.filters import Filters
from memd.index.records import FOR_FILES, Stored, mark
from memd.vaults.formats import auto_memory, repository
from memd.vaults.formats.repository import AGENTS_FILE, CLAUDE_FILES, CURSOR_RULES
from memd.vaults.vault import Vault

_MOST_RULES = 500
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")


def offered(view: View, filters: Filters, agent: str) -> Filters:
    """`filters`, less templates and the files that `agent` loads by itself.

    An agent that is not known, or is named as "", is taken to load every instruction file.
    """
    loaded = {key for vault in view.scope.vaults for key in _loaded_by(agent, view, vault)}
    return replace(
        filters,
        without=frozenset(filters.without) | loaded if loaded else filters.without,
        without_marks=[*filters.without_marks, mark("type", TEMPLATE)],
    )


def rules_for(view: View, filters: Filters, paths: Sequence[str]) -> list[Stored]:
    """The rules whose globs match one of these absolute paths, as in `.gitignore`."""

    def applies(rule: Stored) -> bool:
        root, matches = f"{view.scope.by_key[rule.vault].path}/", matcher(tuple(rule.entry.globs))
        return any(matches(path.removeprefix(root)) for path in paths if path.startswith(root))

    if not any(vault.is_repository for vault in view.scope.vaults):
        return []
    with_globs = replace(filters, marks=[*filters.marks, [FOR_FILES]])
    return list(filter(applies, view.index.newest(with_globs, _MOST_RULES)))


def _loaded_by(agent: str, view: View, vault: Vault) -> Iterator[int]:
    if vault.format == "auto-memory" and agent in {"claude-code", ""}:
        yield from view.index.keys_with_ids([auto_memory.INDEX], [vault.key])
    elif vault.is_repository:
        if agent == "cursor":
            yield from view.index.catalog.below(vault.key, CURSOR_RULES, _MOST_RULES)
        # One instruction file is often a link to another, and Claude Code follows `@path` imports.
        real = (os.path.realpath(vault.root / name) for name in _instructions(agent, vault))
        keys = view.index.keys_with_ids([os.path.relpath(p, vault.path) for p in real], [vault.key])
        yield from keys
        if agent != "codex":
            for stored in view.index.entries(keys):
                folder, imports = os.path.dirname(stored.path), _IMPORT.findall(stored.entry.body)
                paths = [os.path.normpath(os.path.join(folder, each)) for each in imports]
                yield from view.index.keys_with_ids(paths, [vault.key])


def _instructions(agent: str, vault: Vault) -> Sequence[str]:
    """The files at a checkout's root that an agent reads when it starts."""
    match agent:
        case "claude-code":
            return [name for name in CLAUDE_FILES if (vault.root / name).exists()] or [AGENTS_FILE]
        case "codex":
            return [AGENTS_FILE]
        case "gemini-cli":
            return ["GEMINI.md", AGENTS_FILE]  # its settings often name the second
    return repository.INSTRUCTION_FILES
