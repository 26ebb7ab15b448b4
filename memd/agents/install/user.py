"""Sets the user's agents up to use memd, and undoes exactly that."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace as changed

from memd.agents.install import disk, documents, ledger
from memd.agents.install.ledger import Ledger, Receipt, digest
from memd.agents.install.machine import Machine
from memd.agents.install.merging import Edit, InstallStep, Merge, Target
from memd.agents.install.plans import PLANS
from memd.errors import InvalidError, NotFoundError

_ADVICE = "`memctl install --replace` takes its place, with a backup."
_WRITING = ("added", "updated", "replaced")


def install(
    machine: Machine, agents: Sequence[str] = (), *, dry_run: bool = False, replace: bool = False
) -> dict[str, list[InstallStep]]:
    """Set up `agents`, or else every agent that is present. The changes are by agent."""
    plans = {agent: PLANS[agent](machine) for agent in _checked(agents)}
    plans = {agent: plan for agent, plan in plans.items() if agents or plan.present}
    if not plans:
        raise NotFoundError(f"found no agent to set up. Name one of {', '.join(PLANS)}.")
    report: dict[str, list[InstallStep]] = {}
    with ledger.opened(machine.data, dry_run=dry_run) as book:
        for agent, plan in plans.items():
            changes = report[agent] = []
            for target in plan.targets:
                with disk.refusing(target.path, changes):
                    changes += _install(book, agent, target, dry_run=dry_run, replace=replace)
            hooks = [c for c in changes if c.action in _WRITING and c.detail.endswith(" hook")]
            if hooks and plan.after_hooks:
                changes.append(InstallStep(hooks[0].path, "todo", plan.after_hooks))
    return report


def uninstall(
    data: Path, agents: Sequence[str] = (), *, dry_run: bool = False
) -> dict[str, list[InstallStep]]:
    """Undo what `install` recorded in the data folder `data`, for `agents` or else for all."""
    chosen = _checked(agents)
    report: dict[str, list[InstallStep]] = {}
    with ledger.opened(data, dry_run=dry_run) as book:
        for path, receipt in list(book.receipts.items()):
            if receipt.agent in chosen:
                changes = report.setdefault(receipt.agent, [])
                with disk.refusing(Path(path), changes):
                    changes += _uninstall(book, Path(path), receipt, dry_run=dry_run)
        if not dry_run:
            book.remove_empty_folders()
    return report


def _checked(agents: Sequence[str]) -> Sequence[str]:
    if unknown := [agent for agent in agents if agent not in PLANS]:
        raise InvalidError(f"unknown agent {unknown[0]!r}. Choose from {', '.join(PLANS)}.")
    return agents or list(PLANS)


def _install(
    book: Ledger, agent: str, target: Target, *, dry_run: bool, replace: bool
) -> list[InstallStep]:
    path = target.path
    old = disk.read(path, target.within)
    earlier = book.receipts.get(str(path))
    original = _undo(path, earlier, old).content if earlier else old
    document = documents.parse(target.form, old, original)
    merge = Merge(path, document, earlier.edits if earlier else [])
    changes = merge.grant(target.wishes, replace=replace, advice=_ADVICE)
    changes += target.caveats(old)
    new = document.content()
    if new == old:
        return changes
    disk.check_writable(path)
    if not dry_run:
        within = str(target.within) if target.within else None
        # The backup comes first: a crash must not leave a change that cannot be undone.
        book.enter(path, Receipt(agent, target.form, within, merge.edits, original, digest(new)))
        try:
            disk.write(path, old, new, 0o600)
        except OSError, ValueError:
            book.enter(path, earlier)
            raise
    return changes


def _uninstall(book: Ledger, path: Path, receipt: Receipt, *, dry_run: bool) -> list[InstallStep]:
    project = Path(receipt.within) if receipt.within else None
    if project and not project.is_dir():
        detail = "the backup, as the project is gone. Bring it back to have the file restored."
        return [InstallStep(str(path), "kept", detail)]
    old = disk.read(path, project)
    new, remaining, changes = _undo(path, receipt, old)
    if new != old:
        disk.check_writable(path)
    if not dry_run:
        if new != old:
            disk.write(path, old, new, 0o600)
        book.enter(path, changed(receipt, edits=remaining))
    return changes


class _Undone(NamedTuple):
    content: bytes | None
    remaining: list[Edit]
    changes: list[InstallStep]


def _undo(path: Path, receipt: Receipt, content: bytes | None) -> _Undone:
    """`content` without memd's edits: the backup itself, unless the file has changed since."""
    document = documents.parse(receipt.form, content, receipt.original)
    merge = Merge(path, document, receipt.edits)
    changes = merge.revoke(receipt.edits)
    untouched = digest(content) == receipt.written and not merge.edits
    return _Undone(receipt.original if untouched else document.content(), merge.edits, changes)
