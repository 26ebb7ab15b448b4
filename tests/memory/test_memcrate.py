"""Memcrate's vault, and load, save and pin."""

import os
import pty
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.user import SAMPLES, contents, write


@pytest.fixture
def vault(user):
    return user.sample("memcrate", "vault")


def today():
    return str(datetime.now(UTC).date())


def loaded(user, *arguments):
    lines = user.memctl("load", *arguments).stdout.splitlines()
    return [Path(line[4:].partition(".md")[0]).name for line in lines if line.startswith("=== ")]


def test_the_sample_is_found_searched_and_filtered(user, vault):
    hit = user.json("search", "overselling")["hits"][0]
    assert hit["title"] == "Overselling fixed: stock is reserved when checkout starts."
    assert (hit["type"], hit["created"]) == ("session", "2026-04-27T09:00:00Z")
    assert user.listed("--project", "warehouse-sync") == [hit["id"]]
    assert len(user.listed("--topic", "cart", "--project", "Webshop")) == 2
    assert user.found('"nothing written here"') == []
    assert "stock-reservation.md:8: " in user.memctl("validate", vault, status=1).stdout
    assert contents(vault) == contents(SAMPLES / "memcrate")


def test_load_gives_context_and_the_newest_logs(user, vault):
    assert loaded(user, "4") == [
        *("Profile", "Projects", "Current State"),
        *("2026-05-04-flaky-midnight-tests", "2026-04-27-stock-reservation"),
        *("2026-04-02-webshop-cart-storage-2", "2026-04-02-webshop-cart-storage"),
    ]


def test_load_of_one_project(user, vault):
    text = user.memctl("load", "warehouse").stdout
    assert "## Warehouse Sync" in text
    assert "## Webshop" not in text
    assert loaded(user, "warehouse")[3:] == ["2026-04-27-stock-reservation"]
    assert loaded(user, "1", "webshop")[3:] == ["Search", "2026-04-27-stock-reservation"]
    assert loaded(user, "recipes")[-1] == "2025-10-14-recipes-prototype"
    assert loaded(user, "long locks")[-1] == "2026-04-02-webshop-cart-storage-2"
    assert "No log names that label" in user.memctl("load", "zeppelin").stdout
    assert "Name one" in user.memctl("load", "w", status=2).stderr


def test_load_keeps_to_its_budget_and_cuts_the_long_part(user, vault):
    profile = vault / "Core/Context/Profile.md"
    profile.write_text(profile.read_text() + "- Crème brûlée.\n" * 5000)
    text = user.memctl("load", "--budget", "4000").stdout
    assert 3900 < len(text.encode()) <= 4000
    assert text.count("[cut;") == 1


def test_save_writes_a_log_in_memcrates_shape(user, vault):
    options = ["--outcome", "Done: labels wrap", "--topic", "labels", "--next", "Ship"]
    log = user.json("save", "warehouse", *options, "--file", "a.py wraps lines", "--tool", "aider")
    assert Path(log["path"]) == vault / f"Core/Sessions/{today()}-warehouse-done-labels-wrap.md"
    assert Path(log["path"]).read_text() == (
        f'---\ntype: session\ndate: {today()}\ntime: "{log["created"][11:16]}"\n'
        'projects: [Warehouse Sync]\ntopics: [labels]\ntool: aider\noutcome: "Done: labels wrap"\n'
        f"---\n\n# Session: {today()} — warehouse done labels wrap\n\n## Quick Reference\n"
        "**Topics**: labels\n**Projects**: Warehouse Sync\n**Outcome**: Done: labels wrap\n\n"
        "## Files Touched\n- `a.py` — wraps lines\n\n## Pending / Next Actions\n- [ ] Ship\n"
    )
    assert user.json("save", "warehouse", *options)["id"] == log["id"].replace(".md", "-2.md")
    assert user.json("save", "warehouse", *options)["duplicate"]
    assert loaded(user, "1")[-1] == f"{today()}-warehouse-done-labels-wrap-2"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("arguments", "name", "old", "new"),
    [
        (["Ruff", "--section", "tools"], "Profile", "only\n", "only\n- Ruff\n"),
        (["Never force-push"], "Profile", "yet. -->\n", "yet. -->\n\n- Never force-push\n"),
        (["Is VAT due?"], "Current State", "card?\n", "card?\n- Is VAT due?\n"),
        (
            ["Dropped MySQL"],
            "Current State",
            "checkout.\n",
            "checkout.\n- {today}: Dropped MySQL\n",
        ),
        (["Status: Paused", "--section", "recipes"], "Projects", "Shelved", "Paused"),
        (["Repo: x", "--section", "recipes"], "Projects", "Shelved\n", "Shelved\n- **Repo**: x\n"),
        (
            ["Tea", "--to", "profile", "--section", "Diet", "--new-section"],
            "Profile",
            "-->\n",
            "-->\n\n## Diet\n\n- Tea\n",
        ),
    ],
)
def test_pin_changes_one_line_and_the_date(user, vault, newline, arguments, name, old, new):
    file = vault / f"Core/Context/{name}.md"
    before = file.read_text()
    write(file, before.replace("\n", newline))
    user.memctl("pin", *arguments)
    date = before.splitlines()[2]
    after = before.replace(old, new.format(today=today())).replace(date, f"last_updated: {today()}")
    assert file.read_bytes() == after.replace("\n", newline).encode()
    assert user.json("pin", *arguments)["duplicate"]


def test_pin_asks_before_it_makes_a_section(user, vault):
    complaint = user.memctl("pin", "x", "--to", "profile", "--section", "Diet", status=2).stderr
    assert "Hard rules" in complaint
    assert contents(vault) == contents(SAMPLES / "memcrate")


def test_with_several_vaults_a_write_needs_a_choice(user):
    user.sample("memcrate", "work")
    play = user.sample("memcrate", "play")
    assert len(user.found("overselling")) == 2
    assert "play or work" in user.memctl("pin", "x", status=2).stderr
    assert user.json("pin", "x", cwd=play / "Daily")["vault"] == "play"


def test_without_a_vault_the_commands_use_entries(user):
    user.repository()
    assert user.json("pin", "Prefers tea")["vault"] == "global"
    assert user.json("save", "--outcome", "Shipped it")["vault"] == "shop-private"
    assert "Prefers tea" in user.memctl("load").stdout


def test_init_makes_a_vault_and_refuses_a_used_folder(user):
    user.memctl("init", "--format", "memcrate", "--full")
    assert {".memcrate", "Core/Context/Profile.md", "Tasks/.gitkeep"} <= set(
        contents(user.home / "vault")
    )
    user.memctl("validate", user.home / "vault")
    write(user.home / "used/a.txt", "")
    assert "not empty" in user.memctl("init", "used", "--format", "memcrate", status=2).stderr


def test_init_on_a_terminal_fills_in_the_profile(user):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\nAda\n\nVim\nShop, Blog\n")
    command = ["memctl", "init", "--format", "memcrate"]
    subprocess.run(
        command,
        stdin=terminal,
        stdout=terminal,
        env=user.env,
        cwd=user.home,
        check=True,
        timeout=60,
    )
    os.close(keyboard)
    os.close(terminal)
    text = user.memctl("load").stdout
    assert "## Identity\n\n- Ada\n\n## Tools & Stack\n\n- Vim\n" in text
    assert "## Blog\n\n- **Status**: Active" in text
