"""A data folder that memd 0.2.1 made, with `/ROOT` in place of the folder that it was made in."""

import hashlib
import json
import shutil

import pytest

from tests.support.user import SAMPLES, contents, write

GLOBAL = "Global: never push to main"
NOTES = {
    "shop": ["Shop: VAT is 19"],
    "experiment": ["Experiment: try Mongo"],  # a worktree of shop that was split off
    "local": ["Local: added by hand", "Local: no remote"],
    "plain": ["Plain: outside git"],
    "web": ["Store: from api", "Store: from web"],  # two repositories with one name
    "api": ["Store: from api", "Store: from web"],
    "blog": ["Blog: after its remote", "Blog: before its remote"],
}
# With these dates, the repositories get the commits that the registry names.
DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.fixture
def upgraded(user):
    """A user who has the checkouts and the data of the sample."""
    root, data = user.home.parent, user.memd_home / "data"
    shutil.copytree(SAMPLES / "release-0.2.1", root, dirs_exist_ok=True)
    # 0.2.1 made two names from paths.
    [plain], [baseline] = data.glob("private/projects/plain-*"), data.glob("evidence/*")
    moved = plain.rename(plain.with_name("plain-" + sha256(f"path:{user.home}/plain")[:8]))
    key = f"{user.home}/shop:private:jotbook:2027-01-06-shop-vat-is-19"
    baseline.rename(baseline.with_name(sha256(key)[:32]))
    for file in root.rglob("*.json"):
        write(file, file.read_text().replace("/ROOT", str(root)).replace(plain.name, moved.name))

    for name in ("shop", "local", "web", "api", "blog"):
        user.cwd = write(user.home / name / "tax.py", f"name = '{name}'\nrate = 19\n").parent
        user.git("init", "-q", "-b", "main")
        user.git("add", "-A")
        user.git("commit", "-qm", "First", env=DATES)
    user.git("remote", "add", "origin", "https://example.com/me/blog")
    user.cwd = user.home / "shop"
    user.git("remote", "add", "origin", "git@example.com:acme/shop.git")
    user.git("worktree", "add", "-q", "../experiment")
    write(user.home / "local/docs/a.md", "# Local: added by hand\n")
    (user.home / "plain").mkdir()
    return user


def titles(user, folder):
    user.memctl("wait", cwd=user.home / folder)
    entries = user.json("list", cwd=user.home / folder)["entries"]
    return sorted({each["title"] for each in entries if each["type"] != "conversation"} - {GLOBAL})


def test_all_that_was_stored_opens_and_no_entry_moves(upgraded):
    user, private = upgraded, upgraded.memd_home / "data/private"
    before = contents(private)
    assert {folder: titles(user, folder) for folder in NOTES} == NOTES
    assert contents(private).items() >= before.items()
    assert json.loads((user.memd_home / "data/registry.json").read_text())["version"] == 2
    assert GLOBAL in user.memctl("briefing").stdout
    assert "Redis evicts them" in user.memctl("search", "redis").stdout
    assert user.found("redis", cwd=user.home / "blog") == []

    # The commit is amended, so only the stored baseline knows the old line.
    write(user.home / "shop/tax.py", "name = 'shop'\nrate = 21\n")
    user.git("commit", "-qa", "--amend", "--no-edit", env=DATES)
    assert "rate = 19" in user.memctl("stale", status=None).stdout

    user.memctl("restore", "2027-01-06-shop-staging-is-on-heroku")
    user.add("Shop: after the upgrade", "--vault", "shop-private")
    assert len(titles(user, "shop")) == len(user.listed("--vault", "shop-private")) == 3
    user.memctl("uninstall")
    assert json.loads((user.home / ".gemini/settings.json").read_text()) == {"theme": "dark"}


def test_old_entries_follow_their_checkout_and_reach_no_newcomer(upgraded):
    user, home = upgraded, upgraded.home
    user.git("clone", "-q", "shop", "second", cwd=home)
    user.git("remote", "set-url", "origin", "https://example.com/acme/shop", cwd=home / "second")
    assert titles(user, "second") == NOTES["shop"]
    user.git("remote", "set-url", "origin", "https://example.com/acme/other")
    assert (titles(user, "second"), titles(user, "shop")) == ([], NOTES["shop"])

    assert titles(user, "plain") == NOTES["plain"]
    (home / "plain").rename(home / "renamed")
    (home / "plain").mkdir()
    assert (titles(user, "plain"), titles(user, "renamed")) == ([], NOTES["plain"])

    shutil.rmtree(home / "blog")
    user.repository("blog")
    assert titles(user, "blog") == []
    assert "--adopt blog-private" in user.memctl("project").stdout
    user.memctl("project", "--adopt", "blog-private")
    assert titles(user, "blog") == NOTES["blog"]
