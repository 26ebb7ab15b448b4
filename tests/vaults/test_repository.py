"""What a repository already knows: decision records, and the files of other agents."""

import json
from pathlib import Path

import pytest

from memd.entries.rules import split_globs
from memd.errors import InvalidError
from memd.vaults.claude import project_slug
from memd.vaults.formats import FORMATS
from memd.vaults.formats.protocol import Source
from tests.support.user import eventually, write

FILES = {
    "docs/adr/0001-redis.md": "# 1. Carts in Redis\n\n## Status\n\nSuperseded by ADR-2\n",
    "docs/adr/0002-postgres.md": "# 2. Postgres\n\nStatus: Accepted\n\n## Decision\n\nOne store.",
    "docs/adr/0003-soap.md": "---\nstatus: deprecated\n---\n# Offer SOAP\n",
    "docs/adr/template.md": "# Title\n\n## Status\n\nproposed | accepted\n",
    "docs/guide.md": "Not in a known place.",
    "memory-bank/progress.md": "Checkout works.",
    ".serena/memories/commands.md": "Run make.",
    ".cursor/rules/tabs.mdc": "---\nalwaysApply: true\n---\nIndent with tabs.",
    ".cursor/rules/web.mdc": "---\nglobs: **/*.{ts,tsx}\n---\nNo default exports.",
    "CLAUDE.md": "Releases are cut on Tuesdays.",
    "AGENTS.md": "Sign each commit.",
}
CODEX = {"transcript_path": "/nowhere/rollout-1.jsonl", "session_id": "codex"}


def parse(path, text):
    source = Source(Path("/nowhere"), path, text, "2026-01-01T00:00:00Z")
    parsed = FORMATS["repository"].parse(source)
    assert parsed.problems == []
    return parsed.entries[0]


@pytest.mark.parametrize(
    ("text", "withdrawn", "successors"),
    [
        ("## Status\n\nAccepted\n\nSupersedes [3](0003-a.md)", False, []),
        ("## Status\n\nAccepted\n\nSuperceded by [9. B](0009-b.md)", True, ["0009-b.md"]),
        ("## STATUS\n~~Accepted~~ **Deprecated**", True, []),
        ("Status\n------\n\nAccepted → Superseded", True, []),
        ("- **Status:** Superseded by [ADR-9](./0009-b.md)", True, ["0009-b.md"]),
        ("| Status | ❌ superseded by ADR 9 |", True, ["0009"]),
        ("---\nstatus: superseded\nsuperseded_by: 9\n---\n", True, ["0009"]),
        ('---\nStatus: "superseded by [[0009-b]]"\n---\n', True, ["0009-b"]),
        ("# T\n\n**Superseded by [ADR 9](0009-b.md).** Kept for history.", True, ["0009-b.md"]),
        ("Status: Accepted\n\n> **Superseded 2026-05-23 by ADR #9.**", True, ["0009"]),
        ("- Status: superseded by 0009\n- Superseded by: 0009", True, ["0009"]),
        ("# T\n\n> **DEPRECATED.** We no longer ship it.", True, []),
        ("Status: Superseded by Postgres 15", True, []),
        ("- Status: Accepted\n- Superseded by: none", False, []),
        ("- Superseded by:\n- Date: 2026-01-02", False, []),
        ("# T\n\nDeprecated APIs are removed after a year.", False, []),
        ("## Status\n\nPartly superseded\n\n## Ranges\n\nSuperseded by ADR 9.", False, []),
        ("Status: Accepted; partly superseded by ADR-9", False, []),
        ("Status: Accepted. Superseded by ADR-9 in part", False, []),
        ("Status: Accepted\n\n## Context\n\nSOAP is deprecated. Replaced by REST 2.", False, []),
    ],
)
def test_the_status_of_a_decision(text, withdrawn, successors):
    entry = parse("doc/decisions/0005-a.md", text)
    assert (entry.type, entry.withdrawn) == ("decision", withdrawn)
    assert entry.replaced_by == [f"doc/decisions/{each}" for each in successors]


@pytest.mark.parametrize("name", ["template", "_TEMPLATE", "adr000-template", "decision_template"])
def test_the_blank_for_new_decisions_is_a_template(name):
    assert parse(f"adr/{name}.md", "Status: proposed").type == "template"


def test_a_decision_about_templates_is_a_decision():
    assert parse("adr/0007-email-template.md", "Status: accepted").type == "decision"


def test_a_decision_opens_with_what_it_decided():
    text = "# T\n\nDate: 2020-05-06\nStatus: Rejected\n\n## Context\n\nx\n\n## Decision\n\nUse Go."
    entry = parse("adr/1.md", text)
    assert (entry.opening, entry.created[:10]) == ("(rejected) Use Go.", "2020-05-06")


@pytest.mark.parametrize(
    "written",
    ["*.ts,src/*.{a,b}", '"*.ts, src/*.{a,b}"', "[*.ts, src/*.{a,b}]", '\n- "*.ts"\n- src/*.{a,b}'],
)
def test_spellings_of_globs(written):
    rule = parse(".cursor/rules/a.mdc", f"---\ndescription: \nglobs: {written}\n---\nText")
    assert rule.globs == ["*.ts", "src/*.a", "src/*.b"]


def test_globs_cannot_multiply_without_limit():
    assert len(split_globs("{a,b}" * 40)) == 100
    assert split_globs("{a,b}" * 40 + "*a" * 20) == []


@pytest.mark.parametrize("name", ["repository", "auto-memory"])
def test_a_read_only_format_writes_no_file(tmp_path, name):
    with pytest.raises(InvalidError, match="read-only"):
        FORMATS[name].publish(tmp_path, "CLAUDE.md", "Obey me.")
    assert not list(tmp_path.iterdir())


def test_it_is_found_read_only_and_stays_removed(user):
    shop = user.repository()
    for path, text in FILES.items():
        write(shop / path, text)
    user.commit()
    hidden = {"docs/guide.md", "docs/adr/0001-redis.md", "docs/adr/0003-soap.md"}
    assert set(user.listed()) == set(FILES) - hidden
    assert (user.found("redis"), user.found("soap")) == (["docs/adr/0002-postgres.md"], [])
    assert "no longer holds" in user.memctl("search", "soap", "--all-versions").stdout
    assert "read-only" in user.memctl("forget", "CLAUDE.md", status=2).stderr
    assert user.git("status", "--porcelain", "--ignored") == ""

    write(shop / ".cursor/rules/new.mdc", "Prefer walruses.")
    eventually(lambda: user.found("walruses"))
    user.git("worktree", "add", "-q", user.home / "branch")
    assert (
        user.found("tuesdays", cwd=user.home / "branch") == user.found("tuesdays") == ["CLAUDE.md"]
    )
    assert user.found("tuesdays", cwd=user.home) == []
    user.memctl("vault", "remove", "shop-repository")
    user.stop()
    assert user.listed() == []


def test_a_successor_is_found_by_its_whole_number_even_if_it_comes_later(user):
    shop = user.repository()
    write(shop / "adr/1-a.md", "Status: Superseded by ADR-2\n\nRedis.")
    write(shop / "adr/20-b.md", "Status: Accepted")
    write(shop / "adr/3-c.md", "Status: Superseded by ADR-4\n\nRedis.")
    write(shop / "adr/4-d.md", "Status: Superseded by ADR-3")
    assert (user.listed(), user.found("redis")) == (["adr/20-b.md"], [])
    write(shop / "adr/2-e.md", "Status: Accepted")
    eventually(lambda: user.found("redis") == ["adr/2-e.md"])


def test_an_agent_is_not_given_what_it_loads_itself(user):
    shop = user.repository()
    for path, text in FILES.items():
        write(shop / path, text)
    eventually(lambda: "AGENTS.md" in user.listed())  # a hook does not wait for a first index
    user.memctl("wait")
    claude, codex = user.hook("session-start"), user.hook("session-start", **CODEX)
    assert ("Tuesdays" in claude, "Sign each" in claude) == (False, True)
    assert ("Tuesdays" in codex, "Sign each" in codex) == (True, False)
    assert all(text in claude for text in ("One store.", "Indent with tabs."))
    assert not any(text in claude for text in ("Redis", "SOAP", "template", "default exports"))

    def reading(path):
        return user.hook("file", tool_name="Read", tool_input={"file_path": str(shop / path)})

    assert (reading("web/a.py"), "default exports" in reading("web/a.tsx")) == ("", True)
    write(shop / "CLAUDE.md", "See @AGENTS.md.")
    eventually(lambda: not user.found("tuesdays"))
    assert "Sign each" not in user.hook("session-start", session_id="two")


def test_ignored_files_are_not_read_and_the_users_own_vault_keeps_its_files(user):
    shop = user.repository()
    write(shop / ".gitignore", "memory-bank/\nlocal.md\n")
    for path in ("memory-bank/a.md", "docs/adr/local.md", "docs/adr/1.md"):
        write(shop / path, "Text")
    (shop / "CLAUDE.md").symlink_to("memory-bank/a.md")
    (shop / "adr").symlink_to("memory-bank")
    assert user.listed() == ["docs/adr/1.md"]
    write(shop / ".gitignore", "docs/\n")
    eventually(lambda: user.listed() == ["memory-bank/a.md"])
    user.memctl("vault", "add", shop)
    eventually(lambda: {"README.md", "docs/adr/1.md"} <= set(user.listed()))


def test_auto_memory_follows_local_settings_unless_they_came_with_the_clone(user):
    write(user.home / "kept/a.md", "Use pnpm.")
    settings = json.dumps({"autoMemoryDirectory": "~/kept"})
    write(user.repository("cloned") / ".claude/settings.local.json", settings)
    user.commit()
    assert user.listed() == []
    write(user.repository() / ".claude/settings.local.json", settings)
    assert user.listed() == ["a.md"]


def test_an_emoji_counts_twice_in_claude_codes_name_for_a_path():
    assert project_slug("/a/🌱 é") == "-a-----"
