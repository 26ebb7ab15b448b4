"""Which command put a failure right, and which later failures that bears on."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.entries.shell import is_risky
from memd.entries.turns import Step, format_steps
from memd.index.text.remedies import CommandLine, FailedCommand, remedies_in

NO_STAT = "Exit code 128\nfatal: unrecognized argument: --no-stat"
UNTIDY = "go: updates to go.mod needed; to update it:\n\tgo mod tidy"
NO_MODULE = "tests/test_cart.py:1: in <module>\nModuleNotFoundError: No module named 'shop'"
RED = "FAILED tests/test_cart.py::test_tax - assert 1 == 2\n1 failed in 0.1s"
ESSAY = "Round the tax of each line.\n" * 5
EDIT = Step("Changed", "cart.py")


def remedies(command, output, *after):
    steps = [each if isinstance(each, Step) else Step("Ran", each) for each in after]
    return remedies_in(format_steps([Step("Failed", command, output), *steps]))


@pytest.mark.parametrize(
    ("command", "output", "after", "named"),
    [
        ("git show 1a2b3c4 --no-stat", NO_STAT, ["git show 1a2b3c4"], "git show 1a2b3c4"),
        ("npm test", "zsh: command not found: npm", ["ls", "pnpm test"], "pnpm test"),
        ("pytest -q", NO_MODULE, ["uv run pytest -q"], "uv run pytest -q"),
        ("pytest", NO_MODULE, ["cd /ann/shop && PYTHONPATH=. pytest"], "PYTHONPATH=. pytest"),
        ("pytest", NO_MODULE, ["cd api && pytest"], "cd api && pytest"),
        ("go test ./...", UNTIDY, ["cat go.mod", "go mod tidy", "go test ./..."], "go mod tidy"),
        ("bd lists", "usage: bd COMMAND [--json]", ["bd list"], "bd list"),
        ("bd list --top 5", "unknown flag: --top", ["bd list"], "bd list"),
        (f"bd add -t '{ESSAY}'", "unknown flag: -t", [f"bd add '{ESSAY}'"], 'bd add "…"'),
        ("make && git push", "rejected: behind origin", ["git pull", "git push"], "git pull"),
        ("gh api a?b=1", "zsh: no matches found: a?b=1", ["gh api 'a?b=1'"], "gh api 'a?b=1'"),
    ],
)
def test_the_command_that_worked_is_found(command, output, after, named):
    assert [each.command.portable for each in remedies(command, output, *after)] == [named]


@pytest.mark.parametrize(
    ("command", "output", "after"),
    [
        pytest.param("pytest -q", NO_MODULE, [EDIT, "uv run pytest -q"], id="an edit"),
        pytest.param("pytest -q", RED, ["pytest -q"], id="luck"),
        pytest.param("pytest -q", RED, ["pytest -q -k 'not tax'"], id="fewer tests"),
        pytest.param("pytest -q", NO_MODULE, ["uv run pytest -q | tail"], id="a hidden status"),
        pytest.param("pytest -q", NO_MODULE, ["uv run pytest -q || true"], id="an ignored status"),
        pytest.param("just db check", "no table carts", ["just db seed"], id="other work"),
        pytest.param("make", UNTIDY, ["go get x", "go mod tidy", "make"], id="two causes"),
        pytest.param("git commit", "index.lock exists", ["git add a", "git commit"], id="a race"),
        pytest.param("git push", "rejected: stale info", ["git push --force"], id="force"),
        pytest.param("make", "cannot lock cache", ["rm -r cache", "make"], id="a deletion"),
        pytest.param("make", "Exit code 2\nERROR task failed", ["CI=1 make"], id="generic"),
        pytest.param("pytest -q", NO_MODULE, [f"A={'a' * 300} pytest -q"], id="too long"),
    ],
)
def test_nothing_is_named_in_doubt(command, output, after):
    assert remedies(command, output, *after) == []


@pytest.mark.parametrize(
    ("command", "output", "suits"),
    [
        ("git show --no-stat HEAD", NO_STAT, True),
        ("git show --no-stat HEAD", "fatal: unrecognized argument: --no-stat\n", True),
        ("git show --no-patches", "fatal: unrecognized argument: --no-patches", False),
        ("./review.sh", NO_STAT, False),
    ],
)
def test_a_correction_suits_the_same_fault_alone(command, output, suits):
    [remedy] = remedies("git show 1a2b3c4 --no-stat", NO_STAT, "git show 1a2b3c4")
    assert remedy.suits(FailedCommand(CommandLine(command), output)) is suits


def test_a_remedy_that_was_just_tried_does_not_suit():
    [remedy] = remedies("go test ./...", UNTIDY, "go mod tidy", "go test ./...")
    assert remedy.suits(FailedCommand(CommandLine("make check"), UNTIDY))
    assert not remedy.suits(FailedCommand(CommandLine("go mod tidy && go vet"), UNTIDY))


def test_folders_and_numbers_do_not_tell_errors_apart():
    def failure(folder, port):
        return FailedCommand(CommandLine("serve"), f"{folder}/app.sock is taken by process {port}")

    assert failure("/ann/shop", 12).signatures == failure("/bob/trial", 345).signatures != []


LINES = st.lists(st.sampled_from(["go", "cd", "rm", "-x", "&&", "|", "'", "2>&1"]), min_size=1)


@given(st.lists(LINES.map(" ".join), min_size=2, max_size=4))
def test_only_a_safe_command_that_ran_is_ever_named(commands):
    for remedy in remedies(commands[0], "unknown flag: -x", *commands[1:]):
        assert remedy.command.text in commands[1:]
        assert not is_risky(remedy.command.portable)
