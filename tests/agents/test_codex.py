"""The real Codex, headless, with memd as `memctl install` sets it up."""

import json

import pytest

from tests.agents.mock_model import Call
from tests.agents.shop import DECISION, QUESTION, RULE


@pytest.fixture
def shop(shop_for):
    return shop_for("codex")


def codex(shop, prompt, *options, script=()):
    provider = f'name="mock", base_url="{shop.model.url}/v1", env_key="KEY", wire_api="responses"'
    return shop.run(
        *("exec", "--model", "gpt-6.3-astra", "-c", 'model_provider="mock"'),
        *("-c", f"model_providers.mock={{{provider}}}"),
        # Codex's sandbox needs namespaces, which containers often deny. The script is our own.
        *("--sandbox", "danger-full-access", *options, prompt),
        script=script,
        KEY="mock",
    )


def through_exec(tool, arguments):
    """A current model has one tool, which runs JavaScript that calls the others."""
    return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")


def test_memory_reaches_the_model_and_a_tool_call_writes_a_file(shop):
    patch = "*** Begin Patch\n*** Add File: src/tax.py\n+RATE = 21\n*** End Patch"
    script = [
        through_exec("exec_command", {"cmd": "cat src/cart.py"}),
        through_exec("apply_patch", patch),
        through_exec("mcp__memd__write", DECISION),
    ]
    done = codex(shop, QUESTION, "--dangerously-bypass-hook-trust", script=script)
    shop.check_memory_arrived_and_was_written()
    assert "memd/SKILL.md" in shop.model.heard(0)
    assert "hooks.json" not in done.stderr  # Codex names the file when it has a complaint
    assert f"User:\n> {QUESTION}\n" in shop.record()
    assert "Changed:\n> src/tax.py\n" in shop.record()


def test_notify_records_a_conversation_before_the_hooks_are_trusted(shop):
    codex(shop, QUESTION)
    assert RULE not in shop.model.heard()
    assert QUESTION in shop.record()
