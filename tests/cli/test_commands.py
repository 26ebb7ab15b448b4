"""What `memctl` prints, on a terminal and in a pipe, and how it ends."""

import os
import pty
import subprocess
from contextlib import suppress

from memd.cli.main import ROOT
from tests.support.user import write

NOTE = "---\ntitle: Staging\ntype: decision\nupdated: 2020-03-02\n---\n\nIt listens on 8443.\n"


def on_terminal(user, *arguments, **env):
    screen, terminal = pty.openpty()
    environment = user.env | {"TERM": "xterm"} | env
    output = b""
    with subprocess.Popen(
        ["memctl", *arguments], stdout=terminal, stderr=terminal, env=environment, cwd=user.cwd
    ):
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(screen, 65536):
                output += chunk
    os.close(screen)
    return output.decode()


def test_piped_output_is_plain(user):
    folder = user.notes({"a.md": NOTE})
    assert user.memctl("search", "listening").stdout == (
        f"Staging  (decision, 2020-03-02) [a.md]\n  {folder}/a.md:7\n  It listens on 8443.\n"
    )
    assert user.memctl("list").stdout == "a.md\tdecision\t2020-03-02\tnotes\tStaging\n"


def test_a_terminal_gets_age_and_highlights_unless_no_color_is_set(user):
    user.notes({"a.md": NOTE})
    assert "\x1b[31m\x1b[1mlistens\x1b[0m" in on_terminal(user, "search", "listening")
    plain = on_terminal(user, "search", "listening", NO_COLOR="1")
    assert "\x1b" not in plain
    assert "y ago) [a.md]\r\n  notes/a.md:7" in plain


def test_a_long_first_index_shows_progress(user):
    for number in range(3000):
        write(user.home / f"big/{number}.md", f"Note {number}")
    output = on_terminal(user, "vault", "add", "big")
    assert "files to go" in output
    assert output.endswith(
        "\r\x1b[KAdded vault big (markdown, 3,000 entries) for every project.\r\n"
    )


def test_exit_statuses(user):
    user.add("tea")
    assert user.json("search", "coffee", status=1)["hits"] == []
    assert user.json("show", "nothing", status=1)["error"]["code"] == "not_found"
    assert "memctl search --help" in user.memctl("search", status=2).stderr
    assert "limit" in user.memctl("search", "tea", "-n", "0", status=2).stderr
    assert "No such command" in user.memctl("serch", status=2).stderr
    assert "nothing to remember" in user.memctl("add", status=2).stderr
    assert "--titel" in user.memctl("add", "--titel", "x", status=2).stderr


def test_text_that_looks_like_an_option_is_text(user):
    entry = user.add("- push with --force, build with -fno-rtti")["id"]
    assert user.found("--force") == user.found("-fno-rtti", "-n", "1") == [entry]


def test_the_body_may_come_from_standard_input(user):
    assert user.add("-", stdin="\ufeff# Ports\r\n\r\n8443\r\n")["body"] == "# Ports\n\n8443"
    assert user.add("--title", "T", "--body", "-", stdin="One")["body"] == "One"
    assert user.add(stdin="Piped in")["title"] == "Piped in"


def test_filters_by_time(user):
    user.notes({"old.md": NOTE, "new.md": "It listens"})
    assert user.listed("--since", "7d") == user.listed("--since", "yesterday") == ["new.md"]
    assert user.listed("--since", "2020-03-02", "--until", "March 2, 2020") == ["old.md"]
    assert "day-month" in user.memctl("list", "--since", "01/02/2020", status=2).stderr


def test_every_command_has_help(user):
    for name in ROOT.commands:
        assert user.memctl(name, "--help").stdout.startswith(f"Usage: memctl {name}")


def test_a_mistake_in_the_settings_is_named(user):
    user.configure(briefing_byte=100)
    assert "`briefing_byte` (expected briefing_bytes)" in user.memctl("list", status=2).stderr
    user.configure(briefing_bytes="many")
    assert "$.briefing_bytes" in user.memctl("status").stdout
    user.configure(default_vault="global")
    assert user.add("tea")["vault"] == "global"


def test_an_id_ends_on_a_whole_word_and_a_part_of_it_leads_to_it(user):
    entry = user.add("Tests need a short scratch folder, as every socket path is strictly limited")
    assert entry["id"].endswith("-as-every-socket-path-is")
    assert f"Did you mean {entry['id']}?" in user.memctl("show", "short-scratch", status=1).stderr
    assert "Did you mean" not in user.memctl("forget", "limited", status=1).stderr
