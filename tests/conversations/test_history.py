"""Importing, following, finding and forgetting conversations, through the installed commands."""

import os
import shutil
import stat
from datetime import UTC, datetime, timedelta

import pytest

from memd.conversations.readers import READERS
from tests.conversations.transcripts import ClaudeTranscript, place_sample
from tests.support.user import contents, eventually, write


@pytest.fixture
def log(user):
    return ClaudeTranscript(user.home, user.repository())


def titles(user, *options, **how):
    listing = user.json("list", "--type", "conversation", *options, status=None, **how)
    return sorted(entry["title"] for entry in listing["entries"])


def test_every_agent_is_imported_and_outlives_its_transcript(user):
    shop = user.repository()
    paths = [place_sample(user.home, agent, shop) for agent in READERS]
    before = [path.read_bytes() for path in paths]
    report = user.memctl("history", "import").stdout
    for agent in READERS:
        assert f"{agent}: 1 transcript\n  shop  1 conversation  2 turns\n" in report
    assert [path.read_bytes() for path in paths] == before
    for path in paths:
        path.unlink()
    user.memctl("wait")
    assert sorted(hit["agent"] for hit in user.json("search", "cart")["hits"]) == sorted(READERS)
    assert len(user.json("history")["conversations"]) == len(READERS)
    assert user.json("history", "-n", "2")["has_more"]
    assert user.git("status", "--porcelain") == ""
    for path in (user.memd_home / "data/conversations").rglob("*"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_a_turn_is_shown_with_its_neighbours(user, log):
    log.turn("Set up the build", "It uses npm.").turn("No, we use pnpm here").turn("Now ship")
    user.memctl("history", "import", "claude")
    [turn] = user.found("pnpm")
    shown = user.memctl("show", turn).stdout
    for part in ("claude-code", "main", f"cd {user.cwd} && claude --resume one", "2026-03-01"):
        assert part in shown
    for part in ("> No, we use pnpm here", "> Agent: It uses npm.", "> User: Now ship"):
        assert part in shown
    assert user.json("show", "one")["title"] == "Set up the build"


def test_new_turns_and_new_transcripts_are_followed(user, log):
    log.turn("First question")
    user.memctl("history", "import")
    log.call("Bash", {"command": "make"}, "Exit code 2\nno rule for zebra", failed=True)
    [turn] = eventually(lambda: user.found("zebra"))
    assert user.json("show", turn)["body"].count("First question") == 1
    place_sample(user.home, "codex", user.cwd)
    eventually(lambda: user.found("cart"))
    user.memd("stop")
    log.turn("Asked while memd was down")
    eventually(lambda: user.found("down"))


def test_a_turn_that_grows_leaves_the_turns_around_it_as_they_are(user, log):
    log.turn("First, in Köln").turn("Second zebra")
    user.memctl("history", "import")
    copy = ClaudeTranscript(user.home, user.cwd, "copy")
    copy.session = log.session
    copy.turn(f"Third, about {user.found('zebra')[0]}")
    user.memctl("history", "import")
    [record] = user.memd_home.glob("data/conversations/*/entries/*.md")
    before = record.read_text()
    log.call("Bash", {"command": "make"})
    user.memctl("history", "import")
    head, _, third = before.rpartition("## ")
    assert record.read_text() == f"{head}Ran:\n>     make\n\n## {third}"


def test_a_fork_is_not_doubled(user, log):
    log.turn("Shared question")
    fork = ClaudeTranscript(user.home, user.cwd, "two")
    fork.path.write_text(log.path.read_text().replace('"one"', '"two"'))
    fork.turn("Own question")
    user.memctl("history", "import")
    assert titles(user) == ["Own question", "Shared question"]
    assert titles(user, "--conversation", "one") == ["Shared question"]


def test_a_turn_belongs_to_the_project_of_its_own_folder(user, log):
    log.turn("Draft the layoff list")
    log.folder = user.repository("oss")
    log.turn("Check the library")
    user.memd("start")
    user.hook("stop", transcript_path=str(log.path))
    user.memctl("wait")
    assert titles(user) == ["Check the library"]
    assert "layoff" not in user.hook("session-start", session_id="two")
    assert titles(user, cwd=user.home / "shop") == ["Draft the layoff list"]


def test_turns_of_an_unknown_folder_can_be_assigned(user, log):
    log.turn("Lost question", cwd="/gone/shop-fix/src").turn("Other question", cwd="/gone/else")
    assert "/gone/shop-fix/src" in user.memctl("history", "import").stdout
    assert titles(user) == []
    assert titles(user, "--scope", "all") == ["Lost question", "Other question"]
    user.memctl("history", "assign", "/gone/nothing", status=1)
    assert user.memctl("history", "assign", "/gone/shop-fix").stdout == "Gave 1 turn to shop\n"
    assert titles(user) == ["Lost question"]
    assert titles(user, "--scope", "all") == ["Lost question", "Other question"]


def test_a_removed_worktree_still_belongs_to_its_project(user, log):
    user.git("remote", "add", "origin", "git@example.com:ann/shop.git")
    seen, inside = user.home / "shop-fix", user.cwd / ".worktrees/tax"
    for worktree in (seen, inside):
        user.git("worktree", "add", "-q", worktree)
        log.turn(f"In {worktree.name}", cwd=str(worktree))
    user.memctl("list", cwd=seen, status=1)
    for worktree in (seen, inside):
        user.git("worktree", "remove", worktree)
    rollout = place_sample(user.home, "codex", "/gone/worktree")
    remote = '"git":{"repository_url":"https://ann:token@example.com/ann/shop",'
    rollout.write_text(rollout.read_text().replace('"git":{', remote))
    assert user.json("history", "import")["unassigned"] == {}
    assert titles(user) == ["In shop-fix", "In tax", "Now fix it", "Why does the cart test fail?"]
    assert user.json("show", user.found("tax")[0])["resume"] == "claude --resume one"
    assert b"ann:token" not in b"".join(contents(user.memd_home).values())


def test_the_file_filter(user, log):
    write(user.cwd / "tax.py", "")
    log.turn("Round the tax").call("Edit", {"file_path": f"{user.cwd}/src/tax.py"})
    ClaudeTranscript(user.home, user.cwd, "two").turn("Explain the tax", "See tax.py:3.")
    user.memctl("history", "import")
    assert titles(user, "--file", "src/tax.py") == ["Round the tax"]
    assert len(user.found("tax", "--file", "tax.py")) == 1
    [found] = user.json("history", "--file", user.cwd / "src/tax.py")["conversations"]
    assert found["conversation"] == "one"


def test_a_forgotten_turn_stays_forgotten_until_it_is_restored(user, log):
    log.turn("One").turn("Two zebra").turn("Three yak")
    user.memctl("history", "import")
    [middle], [last] = user.found("zebra"), user.found("yak")
    user.memctl("forget", middle)
    user.memctl("forget", last)
    log.call("Bash", {"command": "echo yak"})
    shutil.copy(log.turn("Four").path, log.path.with_name("copy.jsonl"))
    user.memctl("history", "import")
    assert titles(user) == ["Four", "One"]
    user.memctl("restore", middle)
    assert user.json("show", middle)["next"]["prompt"] == "Four"
    assert "cannot be" in user.memctl("edit", middle, "--body", "x", status=2).stderr


def test_a_conversation_is_forgotten_in_every_project(user, log):
    log.turn("One zebra").turn("Two zebra")
    log.turn("Three zebra", cwd=str(user.repository("other")))
    user.memctl("history", "import")
    user.memctl("forget", "one")
    assert titles(user, "--scope", "all") == []
    user.cwd = log.folder
    user.memctl("restore", "one")
    user.memctl("restore", "one", cwd=user.home / "other")
    assert len(titles(user, "--scope", "all")) == 3
    user.memctl("forget", user.found("two")[0])
    user.memctl("forget", "one", "--purge")
    log.path.write_text(f"\n{log.path.read_text()}")
    user.memctl("history", "import")
    assert user.json("restore", status=None)["entries"] == []
    assert b"zebra" not in b"".join(contents(user.memd_home).values())


def test_install_imports_the_agents_that_it_connects(user, log):
    log.turn("Asked before memd")
    place_sample(user.home, "codex", user.cwd)
    assert "shop  1 conversation  1 turn" in user.memctl("install", "claude").stdout
    assert titles(user) == ["Asked before memd"]
    user.memctl("uninstall")
    user.memctl("wait")
    log.turn("Asked after memd")
    user.memctl("wait")
    assert titles(user) == ["Asked before memd"]


def test_a_large_import_is_searchable_when_it_returns(user, log):
    for number in range(200):
        ClaudeTranscript(user.home, user.cwd, f"c{number}").turn(f"Question {number}")
    [tally] = user.json("history", "import")["recorded"]
    assert (tally["conversations"], tally["turns"]) == (200, 200)


def test_settings_keep_conversations_out(user, log):
    log.turn("Public question").turn("Secret zebra", cwd=str(user.repository("clients/acme")))
    user.configure(record_conversations=False)
    assert "record_conversations" in user.memctl("history", "import", status=2).stderr
    user.configure(unrecorded_folders=["~/clients"])
    user.memctl("history", "import")
    assert titles(user, "--scope", "all") == ["Public question"]
    assert b"zebra" not in b"".join(contents(user.memd_home).values())
    user.configure()
    user.memctl("history", "import")
    assert titles(user) == ["Secret zebra"]


def test_a_removed_worktree_of_an_unrecorded_project_is_left_out(user, log):
    user.git("remote", "add", "origin", "git@example.com:ann/shop.git")
    user.configure(unrecorded_folders=["~/shop"])
    worktree = user.home / "fix"
    user.git("worktree", "add", "-q", worktree)
    log.turn("Secret zebra", cwd=str(worktree))
    user.memctl("list", cwd=worktree, status=1)
    user.git("worktree", "remove", worktree)
    rollout = place_sample(user.home, "codex", "/gone/worktree")
    remote = '"git":{"repository_url":"https://example.com/ann/shop",'
    rollout.write_text(rollout.read_text().replace('"git":{', remote))
    user.memctl("history", "import")
    assert titles(user, "--scope", "all") == []


def test_what_is_said_while_recording_is_off_is_not_read_later(user, log):
    user.memctl("history", "import")
    user.configure(record_conversations=False)
    earlier = datetime.now(UTC) - timedelta(minutes=1)
    os.utime(user.memd_home / "settings.toml", (0, earlier.timestamp() - 60))
    user.memctl("wait")
    log.turn("Off the record", timestamp=earlier.isoformat())
    user.configure()
    log.turn("On the record", timestamp=datetime.now(UTC).isoformat())
    user.memctl("wait")
    assert titles(user) == ["On the record"]


def test_credentials_are_redacted_everywhere(user, log):
    password = "x7Kq" + "92mZpL4vTt"
    address = f"postgres://shop:{password}@db/shop"
    log.turn(f"Use {address}", address).call("Bash", {"command": address}, address, failed=True)
    user.memctl("history", "import")
    assert user.json("show", user.found("postgres")[0])["body"].count("[REDACTED]") == 4
    assert password.encode() not in b"".join(contents(user.memd_home).values())


def test_a_record_of_memd_0_2_stays_readable(user, log):
    log.turn("New question")
    user.memctl("history", "import")
    [entries] = user.memd_home.glob("data/conversations/*/entries")
    header = "id: conversation-0a1b\ntype: conversation\ntitle: Old question\nupdated: 2026-01-01"
    write(entries / "conversation-0a1b.md", f"---\n{header}\n---\n\nAsked: Old question\n")
    user.memctl("wait")
    assert user.json("show", "conversation-0a1b")["body"] == "Asked: Old question"
    listed = user.json("history")["conversations"]
    assert [each["title"] for each in listed] == ["New question", "Old question"]
    user.memctl("forget", "conversation-0a1b")
    assert titles(user) == ["New question"]


def test_an_import_leaves_out_what_was_forgotten_in_memd_0_2(user, log):
    log.turn("Kept question")
    user.memctl("history", "import")
    [entries] = user.memd_home.glob("data/conversations/*/entries")
    name = "conversation-3fc4ccfe7458"  # what 0.2 called the conversation "two"
    write(entries / f"{name}.md", f"---\nid: {name}\ntype: conversation\ntitle: Old\n---\n")
    user.memctl("wait")
    user.memctl("forget", name)
    resumed = ClaudeTranscript(user.home, user.cwd, "two")
    later = datetime.now(UTC) + timedelta(minutes=1)
    resumed.turn("Forgotten question").turn("Later question", timestamp=later.isoformat())
    user.memctl("history", "import")
    assert titles(user) == ["Kept question", "Later question"]
