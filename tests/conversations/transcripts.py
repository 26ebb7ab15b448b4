"""Writes transcripts as the agents do."""

import json
import sqlite3
from contextlib import closing
from itertools import count

from tests.support.user import SAMPLES, write

SAMPLE_PLACES = {
    "claude-code": ".claude/projects/shop/6245b671.jsonl",
    "codex": ".codex/sessions/2027/01/05/rollout-2027-01a2e744.jsonl",
    "gemini-cli": ".gemini/tmp/shop/chats/session-704a6f20.jsonl",
    "opencode": ".local/share/opencode/opencode.db",
    "copilot-cli": ".copilot/session-state/a4950e8b/events.jsonl",
}
_numbers = count()


def place_sample(home, agent, folder="/home/user/shop"):
    """Put an agent's real transcript in a home folder, as if it had worked in `folder`."""
    path = home / SAMPLE_PLACES[agent]
    name = "opencode-rows" if agent == "opencode" else agent
    text = (
        (SAMPLES / f"transcripts/{name}.jsonl").read_text().replace("/home/user/shop", str(folder))
    )
    if agent == "gemini-cli":
        write(path.parents[1] / ".project_root", str(folder))
    if agent != "opencode":
        return write(path, text)
    with closing(sqlite3.connect(write(path, b""))) as database, database:
        for each in map(json.loads, text.splitlines()):
            table, row = each["table"], each["row"]
            values = [json.dumps(v) if isinstance(v, dict) else v for v in row.values()]
            database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(row)})")
            database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", values)
    return path


class ClaudeTranscript:
    def __init__(self, home, folder, session="one"):
        self.path = write(home / f".claude/projects/slug/{session}.jsonl", "")
        self.folder, self.session = folder, session

    def add(self, kind, content, **fields):
        number = next(_numbers)
        line = {"type": kind, "uuid": f"u{number}", "message": {"content": content}}
        line |= {"sessionId": self.session, "cwd": str(self.folder), "gitBranch": "main"}
        line["timestamp"] = f"2026-03-01T10:{number // 60 % 60:02}:{number % 60:02}Z"
        with self.path.open("a") as file:
            file.write(json.dumps(line | fields) + "\n")

    def turn(self, prompt, reply="Done.", **fields):
        self.add("user", prompt, **fields)
        self.add("assistant", [{"type": "text", "text": reply}], **fields)
        return self

    def call(self, name, given, output="", failed=False):
        self.add("assistant", [{"type": "tool_use", "id": "t", "name": name, "input": given}])
        result = {"type": "tool_result", "tool_use_id": "t", "content": output, "is_error": failed}
        self.add("user", [result])
