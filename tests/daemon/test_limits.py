"""Past each limit comes a clear refusal, from a daemon with little memory and time to spend."""

import os
import pty
import re
import socket
import subprocess
from contextlib import suppress

import pytest

from tests.support.confinement import daemon_under, skip_unless_possible
from tests.support.observing import problems, search, titles
from tests.support.user import write

MIB = 1024 * 1024


@pytest.fixture
def capped(user):
    """The daemon dies, or fails a request, past 1 GiB of data or 30 s of computing."""
    cap = ("prlimit", f"--data={1024 * MIB}", "--cpu=30")
    skip_unless_possible(*cap, "true")
    with daemon_under(user, *cap):
        yield


def test_odd_files_are_skipped_with_a_reason(user, capped):
    notes = user.notes({"good.md": "# Good", "image.md": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"})
    os.truncate(write(notes / "huge.md", ""), 50 * 1024 * MIB)
    os.mkfifo(notes / "fifo.md")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(notes / "socket.md"))
    links = {"device.md": "/dev/zero", "loop.md": "loop.md", "dangling.md": "none", "up": ".."}
    for name, target in links.items():
        (notes / name).symlink_to(target)
    write(notes / "folder.md/inner.md", "# Inner")
    reasons = {
        "image.md": "binary",
        "huge.md": "over the limit of 16 MiB",
        **dict.fromkeys(["fifo.md", "socket.md", "device.md"], "not a regular file"),
        "loop.md": "symbolic links",
        "dangling.md": "a link to nothing",
        "up": "loops",
    }
    with suppress(OSError):  # some file systems refuse such a name themselves
        write(notes / os.fsdecode(b"caf\xe9.md"), "# Latin-1")
        reasons["caf?.md"] = "not UTF-8"
    user.memctl("wait")
    found = problems(user)
    assert found.keys() == reasons.keys()
    assert {name: cause for name, cause in found.items() if reasons[name] not in cause} == {}
    assert titles(user) == {"good.md": "Good", "folder.md/inner.md": "Inner"}


def test_folders_nested_deeper_than_python_recurses(user, capped):
    notes = user.notes({})
    deep = notes / ("d/" * 1100)
    if len(str(deep)) > os.pathconf(notes, "PC_PATH_MAX"):
        pytest.skip("paths cannot be that long here")
    try:
        subprocess.run(["mkdir", "-p", deep], check=True)
        for number in range(200):  # with paths so long that few fit in a pipe to a worker
            (deep / f"{number}.md").write_text("Apple")
        user.memctl("wait")
        assert search(user, "apple")["total"] == 200
    finally:
        subprocess.run(["rm", "-r", notes / "d"], check=True)


def test_a_header_past_a_limit_is_reported_and_the_note_stays_searchable(user, capped):
    laughs = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
    headers = {
        "aliases.md": f"a0: &a0 ha\n{laughs}",
        "cycle.md": "a: &a [*a]\n",
        "deep.md": f"a: {'[' * 100_000}{']' * 100_000}\n",
        "long.md": "".join(f"key{n}: value\n" for n in range(30_000)),
    }
    user.notes({name: f"---\n{header}---\nApple\n" for name, header in headers.items()})
    user.memctl("wait")
    assert problems(user).keys() == headers.keys()
    assert {hit["id"] for hit in search(user, "apple")["hits"]} == headers.keys()


def test_requests_past_a_limit_are_refused(user, capped):
    def write_entry(**fields):
        return user.api("POST", "/v1/entries", {"title": "T", "vault": "notes"} | fields)

    user.notes({"a.md": "Apple"})
    for (status, reply), expected, said in (
        (user.api("GET", "/v1/search", q="apple " * 4000), 413, "20,000 characters"),
        (user.api("GET", "/v1/search", q="apple", limit=1001), 400, "limit"),
        (user.api("GET", "/v1/entries", offset=10**30), 400, "offset"),
        (write_entry(body="x" * (16 * MIB + 1)), 413, "16 MiB"),
        (write_entry(title="word " * 101), 413, "500 characters"),
        (write_entry(tags=list(map(str, range(201)))), 413, "200 items"),
        (user.api("POST", "/v1/entries", b" " * (64 * MIB + 1)), 413, "64 MiB"),
        (user.api("POST", "/v1/entries", b'{"tags": ' + b"[" * MIB), 400, "describes the request"),
    ):
        assert (status, said in reply["error"]["message"]) == (expected, True), reply
    for longest in ("(" * 19_000 + "apple", "apple " * 3333, '"a" NOT ' * 2400 + "OR apple"):
        assert search(user, longest)["state"] == "ready"
    assert titles(user) == {"a.md": "a"}


def test_control_characters_in_a_note_cannot_drive_the_terminal(user):
    def on_a_terminal(*arguments):
        ours, theirs = pty.openpty()
        how = {"cwd": user.cwd, "env": user.env | {"NO_COLOR": "1"}, "stdin": subprocess.DEVNULL}
        with subprocess.Popen(["memctl", *arguments], stdout=theirs, stderr=theirs, **how):
            os.close(theirs)
            shown = b""
            with open(ours, "rb", buffering=0) as screen, suppress(OSError):
                while part := screen.read(65536):
                    shown += part
        return shown.decode().replace("\r\n", "\n")

    active = "\x1b]0;title\x07\x1b[2J\x9b31m\x08\x7f\u202e"
    quoted = active.encode("unicode_escape").decode()
    header = f'---\ntitle: "Apple {quoted}\\r"\ntype: "{quoted}"\ntags: ["a{quoted}"]\n'
    name = f"apple{active}.md"
    user.notes({name: f'{header}created: "{quoted}"\n---\n# Head {active}\n\nApple {active}\n'})
    user.memctl("wait")
    commands = [("search", "apple"), ("list",), ("show", name), ("tags",), ("status",)]
    commands += [("validate", "notes"), ("show", f"no{active}"), ("forget", name)]
    for command in (*((*each, "--json") for each in commands[:5]), *commands, ("restore",)):
        shown = on_a_terminal(*command)
        assert "[2J" in shown or "[2j" in shown, (command, shown)
        assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", shown), (command, shown)
