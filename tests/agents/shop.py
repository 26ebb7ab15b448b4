"""What the end-to-end tests share: one project, and what must be remembered in it."""

import re
import subprocess

from tests.agents.mock_model import LAST_WORDS
from tests.support.user import eventually, write

RULE = "Prices are in cents"
QUESTION = "Why do webhook retries charge customers twice?"
ANSWER = "Keep the event id to tell a retry"
WARNING = "Round per line, never per order"
DECISION = {"title": "Carts live in Postgres", "type": "decision", "evidence": ["src/cart.py"]}
ERROR = "the shop client is not generated"
CURE = "Run make client first"


class Shop:
    def __init__(self, user, model, agent, executable):
        self.user, self.model, self.executable = user, model, executable
        self.root = user.repository()
        self.cart = write(self.root / "src/cart.py", "TAX = 0.21\n")
        user.memctl("init")
        user.commit()
        user.add(RULE, "--type", "convention")
        # A briefing lists no session logs but the project's last, so only recall can bring these.
        user.add("Webhook retries charge customers twice", "--body", ANSWER, "--type", "session")
        user.add("Tax", "--body", WARNING, "--evidence", "src/cart.py", "--type", "session")
        user.memctl("install", agent)
        user.memctl("wait")
        # Codex goes on without a server that is slow to start, as the first is on a busy machine.
        user.memctl("mcp", stdin='{"jsonrpc": "2.0", "id": 1, "method": "ping"}')

    def run(self, *arguments, script=(), **variables):
        """Run the agent. It is not told of MEMD_HOME, and its only way out is the mock."""
        self.model.script, self.model.requests = list(script), []
        env = {name: self.user.env[name] for name in ("HOME", "PATH")} | variables
        env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), self.model.url)
        done = subprocess.run(
            [self.executable, *arguments],
            cwd=self.root,
            env=env | {"NO_PROXY": "127.0.0.1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=150,
            check=False,
        )
        assert done.returncode == 0, (done.stdout, done.stderr)
        return done

    def failing_command(self):
        """A command that fails with an error for which a note gives `CURE`."""
        self.user.add("Set-up", "--body", f"{CURE} if {ERROR}.", "--type", "session")
        write(self.root / "check", f"echo '{ERROR}'; exit 1\n")
        return {"command": "sh check", "description": "Check"}

    def check_memory_arrived_and_was_written(self):
        """After `QUESTION`, a read of the cart and a write of `DECISION`."""
        first, second = self.model.heard(0), self.model.heard(1)
        assert (first.count(RULE), first.count(ANSWER), first.count(WARNING)) == (1, 1, 0), (
            re.findall(r"(?s)<memd-memory>.*?</memd-memory>", first)
        )
        assert second.count(WARNING) == 1
        [entry] = self.root.glob(".claude-memory/entries/*carts-live-in-postgres.md")
        assert "type: decision" in entry.read_text()
        assert f"Saved {entry.stem}" in self.model.heard()
        assert not (self.user.home / ".local/state/memd").exists()

    def record(self):
        """The record of the one conversation so far, once it is complete."""

        def complete():
            paths = self.user.memd_home.glob("data/conversations/*/entries/*.md")
            return [text for path in paths if LAST_WORDS in (text := path.read_text())]

        [record] = eventually(complete)
        return record
