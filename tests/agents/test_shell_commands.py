"""The real agents, headless: what memd knows reaches the model after a shell command."""

import json

import pytest

from tests.agents.mock_model import Call
from tests.agents.shop import WARNING
from tests.agents.test_claude import claude
from tests.agents.test_codex import codex, through_exec
from tests.agents.test_gemini import SIGNED_IN, gemini
from tests.support.user import write

ERROR = "the shop client is not generated"
CURE = "Run make client first"


def converse(shop, agent, *commands):
    if agent == "claude":
        script = [Call("Bash", {"command": each}) for each in commands]
        claude(shop, "Go on", "--allowedTools", "Bash", script=script)
    elif agent == "codex":
        script = [through_exec("exec_command", {"cmd": each}) for each in commands]
        codex(shop, "Go on", "--dangerously-bypass-hook-trust", script=script)
    else:
        script = [Call("run_shell_command", {"command": each}) for each in commands]
        gemini(shop, "-p", "Go on", "--yolo", script=script)


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_notes_and_remedies_reach_the_model(user, shop_for, agent):
    write(user.home / ".gemini/settings.json", json.dumps(SIGNED_IN))
    shop = shop_for(agent)
    shop.user.add("Set-up", "--body", f"{CURE} if {ERROR}.", "--type", "session")
    (shop.root / "check").write_text(f'echo "{ERROR}"; exit "$1"\n')
    mistake = "git show --no-stat"
    converse(shop, agent, "cd src && sed -n 1p cart.py; cd ..", "sh check 0", "sh check 1")
    heard = [shop.model.heard(request) for request in range(4)]
    assert [each.count(WARNING) for each in heard] == [0, 1, 1, 1]
    assert [each.count(CURE) for each in heard] == [0, 0, 0, 1]

    converse(shop, agent, mistake, "git show")
    shop.user.memctl("history", "import")
    converse(shop, agent, mistake)
    assert "Then this worked: `git show`" not in shop.model.heard(0)
    assert "Then this worked: `git show`" in shop.model.heard(1)
