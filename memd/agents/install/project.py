"""The files that a project commits. They name no path, and are quiet where memd is missing."""

from pathlib import Path

from msgspec.structs import replace as changed

from memd.agents.install import disk, documents, texts
from memd.agents.install.documents import EACH, Slot
from memd.agents.install.merging import InstallStep, Merge, Target, Wish

_SESSION_START = Slot(("hooks", "SessionStart", EACH, "hooks", EACH))
_COMMAND = "if command -v memctl >/dev/null 2>&1; then exec memctl hook session-start; fi"
_HOOK = Wish(
    "SessionStart hook",
    {"type": "command", "command": _COMMAND, "timeout": 5},
    _SESSION_START,
    claims=r"memctl\b.*\bhook\b",
)
# Jotbook does not say what its hook runs, so it is known by what it must mention.
_JOTBOOK = r"(?i)\A(?!.*\bmem(d|ctl)\b).*(jotbook|\.claude-memory)"
_JOTBOOK_HOOK = changed(_HOOK, claims=_JOTBOOK, rival="Jotbook's hook")


def set_up_project(root: Path) -> list[InstallStep]:
    """Give the project at `root` the hook, /remember and the skill, or renew them."""
    skill = Wish("memory skill", texts.sealed(texts.text(texts.SKILL)))
    changes: list[InstallStep] = []
    for target in (
        _settings(root, _HOOK),
        _remember(root),
        Target(root / ".claude/skills" / texts.SKILL / "SKILL.md", "text", [skill], root),
    ):
        with disk.refusing(target.path, changes):
            changes += _set_up(target)
    return changes


def jotbook_places(root: Path) -> list[Target]:
    """What memd would put in the place of Jotbook's hook and command, where `root` has them."""
    rival = "Jotbook's /remember (Claude Code prefers the user's /remember to a project's)"
    remember = _remember(root, claims=_JOTBOOK, rival=rival)
    return [_settings(root, _JOTBOOK_HOOK), remember]


def _settings(root: Path, wish: Wish) -> Target:
    return Target(root / ".claude/settings.json", "json", [wish], root, strict=True)


def _remember(root: Path, claims: str = "", rival: str = "") -> Target:
    text = texts.sealed(texts.text("remember"))
    wish = Wish("/remember command", text, claims=claims, rival=rival)
    return Target(root / ".claude/commands/remember.md", "text", [wish], root)


def _set_up(target: Target) -> list[InstallStep]:
    old = disk.read(target.path, target.within)
    document = documents.parse(target.form, old, old)
    changes = Merge(target.path, document, []).grant(
        target.wishes, replace=False, advice="For memd's, remove it and run `memctl update`."
    )
    changes += target.caveats(old)
    new = document.content()
    if old and new != old and new == old.replace(b"\r\n", b"\n"):
        return []  # only the line ends differ, which git may have changed
    if new != old:
        disk.check_writable(target.path)
        disk.write(target.path, old, new)
    return changes
