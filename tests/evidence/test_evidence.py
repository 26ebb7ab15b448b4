"""Evidence against real files and a real git history."""

import os
import stat
import time
from pathlib import Path

import pytest

from memd.entries.citations import parse_citation
from memd.evidence import Claim, Drift, Evidence
from memd.host.git import git_bytes
from tests.support.user import eventually

TAX = """\
import math


def net(price):
    if price is None:
        return None
    return price * 0.8


def gross(price):
    if price is None:
        return None
    return price * 1.2
"""
NET = "shop/tax.py:4-7"
HOUR = 3600
LONG_AGO = int(time.time()) - 1000 * HOUR + 0.5


class Repo:
    def __init__(self, path):
        self.path = path

    def git(self, *arguments, at=None):
        env = {
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_AUTHOR_DATE": f"{int(at or time.time())} +0000",
        }
        identity = ("-c", "user.name=Ada", "-c", "user.email=ada@example.com")
        return git_bytes(self.path, *identity, *arguments, env=env).decode().strip()

    def write(self, name, text, at=None):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
        if at:
            os.utime(file, (at, at))

    def edit(self, old, new, name="shop/tax.py", at=None):
        text = (self.path / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new, 1), at)

    def commit(self, at=None):
        self.git("add", "-A")
        self.git("commit", "-m", "Work", at=at)

    def clone(self):
        self.git("clone", ".", "../clone")
        return Repo(self.path.parent / "clone")


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.write("shop/tax.py", TAX)
    repo.git("init")
    repo.commit(at=LONG_AGO - 100 * HOUR)
    return repo


@pytest.fixture
def evidence(tmp_path):
    evidence = Evidence(tmp_path / "baselines")
    yield evidence
    evidence.close()


def citing(*cited, path="/nowhere/note.md", updated=LONG_AGO, version="1", line=None):
    citations = tuple(map(parse_citation, cited))
    return Claim(f"{path}:{line}", version, str(path), updated, citations, line)


@pytest.fixture
def drifts(evidence, repo):
    def drifts(claim, checkout=repo):
        found = evidence.check(claim, checkout.path, patience=20)
        return [f"{drift.state} {drift.now or ''}".strip() for drift in found]

    return drifts


@pytest.fixture
def recorded(evidence, repo):
    def recorded(*cited):
        claim = citing(*cited)
        evidence.record(claim, repo.path)
        return claim

    return recorded


@pytest.mark.parametrize(
    ("cited", "old", "new", "expected"),
    [
        (NET, "0.8", "0.9", ["changed"]),
        (
            NET,
            "    return price * 0.8",
            "    log()\n    return price * 0.8",
            ["changed shop/tax.py:4-8"],
        ),
        (NET, "import math\n", "import math\nimport re\n", ["moved shop/tax.py:5-8"]),
        (NET, "0.8\n", "0.8\n    # below\n", []),
        (NET, "\ndef net", "# above\ndef net", []),
        (NET, "1.2", "1.3", []),
        (NET, TAX, "\ufeff" + TAX.replace("\n", " \r\n"), []),
        (NET, TAX, "", ["changed"]),
        (
            NET,
            TAX,
            TAX[TAX.index("def gross") :] + TAX[: TAX.index("def gross")],
            ["moved shop/tax.py:8-11"],
        ),
        ("shop/tax.py:6", "return None", "return 0", ["changed"]),
        ("shop/tax.py:6", "        return None\n", "", ["changed"]),
        ("shop/tax.py:12", "import math\n\n", "", ["moved shop/tax.py:10"]),
        ("shop/tax.py:12", "return None", "return 0", []),
        ("shop/tax.py:10-99", "1.2", "1.3", ["changed"]),
        ("shop/tax.py:90-99", "1.2", "1.3", []),
        ("shop/tax.py", "0.8", "0.9", []),
    ],
)
def test_edits_in_and_around_the_cited_lines(repo, recorded, drifts, cited, old, new, expected):
    claim = recorded(cited)
    assert drifts(claim) == []
    repo.edit(old, new)
    assert drifts(claim) == expected


def test_a_change_comes_with_its_diff_and_ends_when_undone(repo, recorded, evidence):
    claim = recorded(NET)
    repo.write("shop/tax.py", "# new\n" + TAX.replace("0.8", "0.9").replace("1.2", "1.3"))
    diff = "@@ -7,1 +8,1 @@\n-    return price * 0.8\n+    return price * 0.9"
    assert evidence.check(claim, repo.path) == [Drift(NET, "changed", "shop/tax.py:5-8", diff)]
    repo.write("shop/tax.py", TAX)
    assert evidence.check(claim, repo.path) == []


def test_a_long_diff_is_cut(repo, recorded, evidence):
    repo.write("big.py", "".join(f"old_{n} = {n}\n" for n in range(5000)))
    claim = recorded("big.py:1-5000")
    repo.write("big.py", "".join(f"new_{n} = {'x' * 300}\n" for n in range(5000)))
    [drift] = evidence.check(claim, repo.path)
    assert "-old_0 = 0" in drift.diff
    assert "+new_0" in drift.diff
    assert len(drift.diff) < 3000


def test_renames_are_followed_once_git_sees_them(repo, recorded, drifts):
    claim = recorded(NET, "shop/tax.py")
    (repo.path / "shop/tax.py").rename(repo.path / "vat.py")
    assert drifts(claim) == ["moved vat.py:4-7", "gone"]
    repo.git("add", "-A")
    assert drifts(claim) == ["moved vat.py:4-7", "moved vat.py"]
    repo.commit()
    repo.git("mv", "vat.py", "my lévy.py")
    repo.commit()
    assert drifts(claim) == ["moved my lévy.py:4-7", "moved my lévy.py"]
    repo.edit("0.8", "0.9", "my lévy.py")
    assert drifts(claim) == ["changed my lévy.py:4-7", "moved my lévy.py"]
    repo.git("rm", "-f", "my lévy.py")
    repo.commit()
    assert drifts(claim) == ["gone", "gone"]


def test_a_check_that_does_not_wait_learns_from_git_in_the_background(repo, evidence):
    claim = citing(NET)
    repo.git("mv", "shop/tax.py", "vat.py")
    repo.commit()
    assert evidence.check(claim, repo.path) == []
    eventually(lambda: evidence.check(claim, repo.path) == [Drift(NET, "moved", "vat.py:4-7")])


def test_a_recorded_baseline_outlives_the_process(repo, recorded, tmp_path):
    repo.edit("0.8", "0.85")
    claim = recorded(NET)
    restarted = Evidence(tmp_path / "baselines")
    assert restarted.check(claim, repo.path, patience=20) == []
    repo.edit("0.85", "0.9")
    assert "-    return price * 0.85" in restarted.check(claim, repo.path, patience=20)[0].diff


def test_each_version_keeps_its_own_baseline(repo, recorded, evidence, drifts):
    first = recorded(NET)
    repo.edit("0.8", "0.9")
    second = citing(NET, version="2")
    evidence.record(second, repo.path)
    assert (drifts(first), drifts(second)) == (["changed"], [])


def test_two_versions_of_an_entry_are_worked_out_together(repo, evidence, drifts):
    first, second = citing(NET), citing("shop/tax.py:10-13", version="2")
    repo.edit("0.8", "0.9")
    evidence.settle([first, second], repo.path)
    assert (drifts(first), drifts(second)) == (["changed"], [])


def test_a_clone_starts_from_the_commit_that_holds_the_entry(repo, drifts):
    repo.edit("0.8", "0.85")
    repo.write("notes/net.md", "Net")
    repo.write("notes/gross.md", "Gross")
    repo.commit()
    repo.edit("1.2", "1.3")
    repo.git("mv", "notes/gross.md", "notes/renamed.md")
    repo.commit()
    clone = repo.clone()
    assert drifts(citing(NET, "never.py:1", path=clone.path / "notes/net.md"), clone) == []
    gross = citing("shop/tax.py:10-13", path=clone.path / "notes/renamed.md")
    assert drifts(gross, clone) == ["changed"]


def test_each_journal_entry_starts_from_its_own_commit(repo, drifts):
    repo.write("journal.md", "first\n")
    repo.commit()
    repo.edit("0.8", "0.9")
    repo.write("journal.md", "first\nsecond\n")
    repo.commit()
    clone = repo.clone()
    first, second = (citing(NET, path=clone.path / "journal.md", line=line) for line in (1, 2))
    assert (drifts(first, clone), drifts(second, clone)) == (["changed"], [])


def test_a_merge_that_joins_two_edits_is_part_of_the_history(repo, drifts):
    repo.git("switch", "-c", "side")
    repo.edit("0.8", "0.9")
    repo.commit(at=LONG_AGO - 30 * HOUR)
    repo.git("switch", "-")
    repo.edit("1.2", "1.3")
    repo.commit(at=LONG_AGO - 20 * HOUR)
    repo.git("merge", "side", at=LONG_AGO - 10 * HOUR)
    assert drifts(citing("shop/tax.py:1-13")) == []


@pytest.mark.parametrize(
    ("saved", "committed", "expected"),
    [
        pytest.param(-60, 5 * HOUR, [], id="edited, noted, committed"),
        pytest.param(60, 120, ["changed"], id="noted, edited, committed"),
        pytest.param(99 * HOUR, 120, [], id="a clone, committed soon after"),
        pytest.param(99 * HOUR, 5 * HOUR, ["changed"], id="a clone, committed long after"),
    ],
)
def test_a_private_entry_starts_from_the_history_around_it(
    repo, drifts, saved, committed, expected
):
    repo.edit("0.8", "0.9", at=LONG_AGO + saved)
    repo.commit(at=LONG_AGO + committed)
    assert drifts(citing(NET)) == expected


def test_a_synced_entry_that_arrives_before_its_code_is_put_right_by_the_pull(repo, drifts):
    laptop = repo.clone()
    repo.edit("0.8", "0.9")
    repo.commit(at=LONG_AGO - 60)
    claim = citing(NET)
    assert drifts(claim, laptop) == []
    laptop.git("pull")
    assert drifts(claim, laptop) == []
    laptop.edit("0.9", "0.8")
    assert drifts(claim, laptop) == ["changed"]


def test_an_entry_seen_in_the_middle_of_a_merge_gets_its_commit_afterwards(repo, drifts):
    clone = repo.clone()
    repo.write("notes/net.md", "Net")
    repo.commit()
    repo.edit("0.8", "0.9")
    repo.commit()
    clone.git("pull", "--no-rebase", "--no-ff", "--no-commit")
    claim = citing(NET, path=clone.path / "notes/net.md", updated=time.time())
    clone.write("notes/net.md", "Net")
    assert drifts(claim, clone) == []
    clone.commit()
    assert drifts(claim, clone) == ["changed"]


def test_an_entry_from_another_program_starts_from_the_present_code(
    repo, evidence, drifts, tmp_path
):
    repo.write("old.py", "pass\n")
    repo.commit(at=LONG_AGO)
    (repo.path / "old.py").unlink()
    repo.edit("0.8", "0.85")
    repo.write("notes/net.md", "Net")
    claim = citing(NET, "old.py", path=repo.path / "notes/net.md", updated=time.time() - 30)
    evidence.prepare([claim], repo.path)
    evidence.catch_up(20)
    repo.edit("0.85", "0.8")
    assert drifts(claim) == ["changed"]


def test_correcting_a_committed_entry_by_hand_renews_it(repo, drifts):
    repo.write("notes/net.md", "Net is 0.8")
    repo.commit()
    repo.edit("0.8", "0.9")
    repo.write("notes/net.md", "Net is 0.9")
    assert drifts(citing(NET, path=repo.path / "notes/net.md")) == []


def test_a_folder_outside_git_is_checked_too(tmp_path, evidence, drifts):
    plain = Repo(tmp_path / "plain")
    plain.write("shop/tax.py", TAX)
    claim = citing(NET)
    assert drifts(claim, plain) == []
    (plain.path / "shop/tax.py").unlink()
    assert drifts(claim, plain) == ["gone"]


def test_nothing_is_read_outside_the_checkout(repo, recorded, drifts, tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("private words\n")
    (repo.path / "link.txt").symlink_to(outside)
    (repo.path / "up").symlink_to(tmp_path)
    os.mkfifo(repo.path / "pipe")
    repo.write("huge.txt", "private words\n" * 200_000)
    names = (
        outside,
        "../outside.txt",
        "link.txt",
        "up/outside.txt",
        "pipe",
        "huge.txt",
        ".git/HEAD",
    )
    claim = recorded(*(f"{name}:1" for name in names))
    outside.write_text("other words\n")
    repo.git("switch", "-c", "other")
    assert drifts(claim) == []
    assert b"private words" not in stored(tmp_path)


def test_an_absolute_path_inside_the_checkout_counts(repo, recorded, drifts):
    claim = recorded(f"{repo.path}/{NET}")
    repo.edit("0.8", "0.9")
    assert drifts(claim) == ["changed"]


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("settings.py", '\nTOKEN = "ghp_{}"\n'),
        (".env.local", "\nANYTHING={}\n"),
        ("deploy.txt", "-----BEGIN RSA PRIVATE " + "KEY-----\n{}\n"),
    ],
)
def test_secrets_in_cited_code_are_neither_kept_nor_shown(
    repo, recorded, evidence, tmp_path, name, template
):
    old, new = "q7Rk2LmZ9xTb4VnC8sWd1YhF6gJp3AeU5oKi", "Zt5Nw8Bq2Xr7Lc4Hv9Md1Sk6Gy3PfJ0aEuTo"
    repo.write(name, template.format(old))
    claim = recorded(f"{name}:2")
    repo.write(name, template.format(new))
    [drift] = evidence.check(claim, repo.path)
    assert drift.state == "changed"
    assert old not in drift.diff
    assert new not in drift.diff
    assert old.encode() not in stored(tmp_path)


def stored(tmp_path: Path):
    return b"".join(file.read_bytes() for file in (tmp_path / "baselines").iterdir())


def test_the_store_is_private_and_forgets(recorded, evidence, tmp_path):
    claim = recorded(NET)
    [file] = (tmp_path / "baselines").iterdir()
    assert [stat.S_IMODE(p.stat().st_mode) for p in (file.parent, file)] == [0o700, 0o600]
    evidence.forget(claim.key)
    assert stored(tmp_path) == b""


def test_git_stands_in_for_a_damaged_baseline(repo, recorded, drifts, tmp_path):
    claim = recorded(NET)
    [file] = (tmp_path / "baselines").iterdir()
    file.write_bytes(file.read_bytes()[:20])
    repo.edit("0.8", "0.9")
    assert drifts(claim) == ["changed"]


def test_a_store_that_cannot_be_written_still_answers(repo, recorded, drifts, tmp_path):
    (tmp_path / "baselines").write_text("in the way")
    repo.edit("0.8", "0.85")
    claim = recorded(NET)
    repo.write("shop/tax.py", TAX)
    assert drifts(claim) == ["changed"]
