"""Settings files as people really save them survive install and uninstall."""

import json
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from memd.agents.install import Machine, install, json_syntax, uninstall

SETTINGS = ".gemini/settings.json"
CODEX = ".codex/config.toml"
AIDER = ".aider.conf.yml"

JSON_FILES = [
    '{"theme":"dark"}',
    '{\n\t"theme": "dark",\n\t"hooks": {},\n\t"mcpServers": {}\n}',
    '\ufeff{\r\n    "theme": "dark",\r\n    "name": "Zoë 😀 \\u00e9"\r\n}\r\n',
    '// mine\n{\n  "theme": "dark", // at night\n  "url": "http://a/*b*/", /* two\n lines */\n}\n',
    '{\n  "theme": "dark",\n  "mcpServers": {\n    // none yet\n  }\n  // the end\n}\n',
    '{\n   "theme": "dark",\n   "hooks": {"SessionStart": [{"hooks": [{"command": "date"}]}]}\n}\n',
    '{"theme": "dark", "mcpServers": {"a": {}}, "mcpServers": {"b": {"n": 1.50}}}\n',
    '{\r\n  "theme": "dark",\n  "mixed": 1 // ends\r\n}\n',
]
TOML_FILES = [
    'theme = "dark"',
    '#:schema config.json\n# about tui\n[tui]\ntheme = "dark"\n',
    'theme = "dark" # mine\n\n# docs\n[mcp_servers.docs]\ncommand = "d"\n\n# last\n[tui]\na = 1\n',
    '\ufefftheme = "dark"\r\n\r\n[tui]\r\na = 1\r\n',
    'theme = "dark"\nmcp_servers.docs.command = "d"\n',
    'theme = "dark"\n[mcp_servers]\ndocs = { command = "d" }\n',
    'theme = "dark"\nroots = [\n  "a",\n  # "b",\n]\n[[skills.config]]\npath = "p"\n',
]
YAML_FILES = [
    "# mine\ntheme: dark\n",
    "theme: dark\nread:\n  - CONVENTIONS.md # ours\n  - 'a b.md'\nyes-always: no\n",
    "read:\n- CONVENTIONS.md\ntheme: dark",
    "read: [CONVENTIONS.md, b.md] # ours\ntheme: dark\n",
    "\ufeff---\r\ntheme: dark # 😀\r\nread: []\r\n",
]
FILES = [
    *((SETTINGS, text) for text in JSON_FILES),
    *((CODEX, text) for text in TOML_FILES),
    *((AIDER, text) for text in YAML_FILES),
]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path, tmp_path / "data", {}, Path("/opt/memctl"))


def installed(machine, name, text):
    path = machine.home / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    actions = {change.action for changes in install(machine).values() for change in changes}
    assert actions <= {"added", "todo"}
    return path


def has_memd(machine, name):
    text = (machine.home / name).read_text("utf-8-sig")
    if name == AIDER:
        return yaml.safe_load(text)["read"][-1] == str(machine.data / "context/aider.md")
    if name == CODEX:
        data = tomllib.loads(text)
        return data["notify"][0] == data["mcp_servers"]["memd"]["command"] == "/opt/memctl"
    return json_syntax.load(text)["mcpServers"]["memd"]["command"] == "/opt/memctl"


@pytest.mark.parametrize(("name", "text"), FILES)
def test_install_only_inserts_and_uninstall_gives_the_same_bytes(machine, name, text):
    path = installed(machine, name, text)
    merged = path.read_bytes().decode()
    assert has_memd(machine, name)
    rest = iter(merged)
    assert all(character in rest for character in text)
    if text.count("\r\n") == text.count("\n") > 0:
        assert merged.count("\r\n") == merged.count("\n")
    uninstall(machine.data)
    assert path.read_bytes() == text.encode()


@pytest.mark.parametrize(("name", "text"), FILES)
def test_uninstall_keeps_a_later_edit_and_nothing_else(machine, name, text):
    path = installed(machine, name, text)
    path.write_bytes(path.read_bytes().replace(b"dark", b"light"))
    uninstall(machine.data)
    assert path.read_bytes().decode().rstrip() == text.replace("dark", "light").rstrip()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *((SETTINGS, text) for text in ("", " \n", "{}", "{ }", "{\n}\n")),
        (CODEX, ""),
        (CODEX, "# only a comment"),
        (CODEX, 'mcp_servers = { docs = { command = "d" } }\n'),
        *((AIDER, text) for text in ("", "#read: x\n", "read:\n", "read: a, b.md # one\n")),
    ],
)
def test_files_with_little_in_them(machine, name, text):
    path = installed(machine, name, text)
    assert has_memd(machine, name)
    uninstall(machine.data)
    assert path.read_bytes() == text.encode()


def test_a_toml_comment_stays_with_its_table(machine):
    path = installed(machine, CODEX, "# about tui\n[tui]\na = 1\n")
    later = "\n# trusted on Monday\n[projects.shop]\ntrust_level = 'trusted'\n"
    path.write_text(path.read_text() + later)
    assert "# about tui\n[tui]" in path.read_text()
    uninstall(machine.data)
    assert path.read_text() == "# about tui\n[tui]\na = 1\n" + later


def test_aider_keeps_a_file_listed_after_memds(machine):
    path = installed(machine, AIDER, "read: a.md\n")
    path.write_text(path.read_text().replace("]", ", b.md]"))
    uninstall(machine.data)
    assert yaml.safe_load(path.read_text()) == {"read": ["a.md", "b.md"]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (SETTINGS, b'{"theme": '),
        (SETTINGS, b"[]"),
        (SETTINGS, b'{"hooks": []}'),
        (SETTINGS, b'{"hooks": {"SessionEnd": null}}'),
        (SETTINGS, '{"a": 1}'.encode("utf-16")),
        (CODEX, b"model = = 1"),
        (CODEX, b"mcp_servers = 3"),
        (AIDER, b"api-key: [secret"),
        (AIDER, b"- a list"),
        (AIDER, b"{model: x}"),
        (AIDER, b"read: {a: b}"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_untouched(machine, name, content):
    path = machine.home / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    [changes] = install(machine).values()
    [refusal] = [change for change in changes if change.path == str(path)]
    assert refusal.action == "refused"
    assert "secret" not in refusal.detail
    assert path.read_bytes() == content


scalars = st.none() | st.integers() | st.text('a"\\/*,]} \n😀', max_size=6)
values = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text("ab/,"), inner), max_leaves=6
)
gaps = st.sampled_from(["", " ", "\n", "\n\t", ' // c, "\n', "/* ], */"])


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.text("abc", max_size=2), values, min_size=1), values, st.data())
def test_json_edits_mean_what_they_say_and_keep_every_comment(data, value, source):
    def gap():
        return source.draw(gaps)

    members = [f"{gap()}{json.dumps(k)}:{json.dumps(v)}{gap()}" for k, v in data.items()]
    text = "{" + ",".join(members) + source.draw(st.sampled_from(["", ","])) + gap() + "}"
    key = source.draw(st.sampled_from(list(data)))
    for edited, expected in [
        (json_syntax.put(text, ("new",), value), {**data, "new": value}),
        (json_syntax.put(text, (key,), value), {**data, key: value}),
        (json_syntax.drop(text, (key,)), {k: v for k, v in data.items() if k != key}),
    ]:
        assert json_syntax.load(edited) == expected
        for comment in ('// c, "', "/* ], */"):
            assert edited.count(comment) == text.count(comment)
