"""Completion: what the daemon offers, and what Tab makes of it in each real shell."""

import os
import pty
import select
import shutil
import subprocess

import pytest

from tests.support.user import eventually, write

# How each shell starts, and loads the script.
SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source ./_memctl"),
    "zsh": (["zsh", "-f", "-i"], "autoload compinit; compinit -u -D; source ./_memctl"),
    "zsh-fpath": (["zsh", "-f", "-i"], "fpath+=(~); autoload compinit; compinit -u -D"),
    "fish": (["fish", "--no-config", "-i"], "source ./_memctl"),
}
ODD = "odd $(touch gotcha) it's"


@pytest.fixture
def user(user):
    tagged = "---\ntags: [ops, open-source]\ntype: decision\n---\n# Deploy by hand\n"
    user.notes(
        {"deploy.md": tagged, "a:b/cd.md": "Colon", "my plan.md": "Plan", f"{ODD}.md": "Odd"}
    )
    return user


def offers(user, line):
    lines = user.memctl("complete", "--", f"memctl {line}").stdout.splitlines()
    return [each.partition("\t")[0] for each in lines]


def test_commands_options_and_choices_come_from_the_commands(user):
    assert {"search", "doctor", "completion"} <= set(offers(user, ""))
    expected = {
        "comp": ["completion"],
        "vault ": ["add", "list", "remove"],
        "search retry --al": ["--all-versions"],
        "search --he": ["--help"],
        "list --scope ": ["project", "global", "both", "all"],
        "list --scope=g": ["--scope=global"],
        "hook session-": ["session-start", "session-end"],
        "install claude c": ["claude", "codex", "copilot", "cursor"],
        "add --title ": [],
        "search some ": [],
        "show deploy.md ": [],
    }
    assert {line: offers(user, line) for line in expected} == expected


def test_ids_tags_and_vaults(user):
    user.add("--global", "--title", "Mistake", "Gone")
    (forgotten,) = user.listed("--vault", "global")
    user.memctl("forget", forgotten)
    expected = {
        "show de": ["deploy.md"],
        "forget --purge 'my p": ["my plan.md"],
        "edit --title x de": ["deploy.md"],
        "add New --supersedes de": ["deploy.md"],
        "show --vault global de": [],
        "restore ": [forgotten],
        "search --tag op": ["open-source", "ops"],
        "add --type d": ["decision"],
        "list --vault n": ["notes"],
        "vault remove g": ["global"],
    }
    assert {line: offers(user, line) for line in expected} == expected
    assert user.memctl("complete", "memctl show de").stdout == "deploy.md\tDeploy by hand\n"


def test_another_projects_entries_are_not_offered(user):
    user.repository("shop")
    entry = user.add("Staging listens on 8443", "--tag", "staging")
    assert offers(user, "show 2") == [entry["id"]]
    user.repository("blog")
    assert offers(user, "show 2") == offers(user, "list --tag s") == []


def test_a_list_that_is_cut_short_shares_no_more_than_the_whole(user):
    user.notes({f"log-a{n}.md": "Log" for n in range(150)} | {"log-z.md": "Log"}, "logs")
    found = offers(user, "show l")
    assert len(found) < 150
    assert "log-z.md" in found


@pytest.mark.parametrize(("command", "load"), SHELLS.values(), ids=SHELLS)
def test_tab_in_a_real_shell(user, command, load):
    shell = command[0]
    if not (shutil.which(shell) and shutil.which("setsid")):
        pytest.skip(f"this needs {shell} and setsid")
    write(user.home / "_memctl", user.memctl("completion", shell).stdout)
    write(user.home / "recipes.txt", "")
    # Enter runs this in place of memctl, and so shows what Tab made of the line.
    record = 'printf "%s|" ARGUMENTS >> lines; echo >> lines'
    recorder = (
        f"function memctl; {record.replace('ARGUMENTS', '$argv')}; end"
        if shell == "fish"
        else f"""memctl() {{ {record.replace("ARGUMENTS", '"$@"')}; }}"""
    )
    expected = {
        "doc": "doctor|",
        "show de": "show|deploy.md|",
        "show a:b/": "show|a:b/cd.md|",
        "show my\\ p": "show|my plan.md|",
        'show "my p': "show|my plan.md|",
        "show od": f"show|{ODD}.md|",
        "list --tag ope": "list|--tag|open-source|",
        "list --vault=no": "list|--vault=notes|",
        "add x --evidence rec": "add|x|--evidence|recipes.txt|",
        "add x --evidence=rec": "add|x|--evidence=recipes.txt|",
    }
    lines = write(user.home / "lines", "")
    keys, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    environment = user.env | {"TERM": "xterm"}
    process = subprocess.Popen(
        ["setsid", "--ctty", *command], cwd=user.home, env=environment, **streams
    )

    def enter(text):
        before = lines.read_text().count("\n")
        os.write(keys, f"{text}\n".encode())

        def is_recorded():
            while select.select([keys], [], [], 0)[0]:
                os.read(keys, 1 << 16)
            return lines.read_text().count("\n") > before

        eventually(is_recorded)
        return lines.read_text().splitlines()[-1]

    try:
        enter(f"{load}; {recorder}; memctl ready")
        assert {typed: enter(f"memctl {typed}\t") for typed in expected} == expected
    finally:
        process.kill()
        process.wait()
        os.close(keys)
        os.close(terminal)
    assert not (user.home / "gotcha").exists()
