"""The real Gemini CLI, headless, with memd as `memctl install` sets it up."""

import json

from tests.agents.mock_model import Call
from tests.agents.shop import DECISION, QUESTION, RULE
from tests.support.user import write

SIGNED_IN = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
}


def gemini(shop, *arguments, script=()):
    shop.run(
        *("--model", "gemini-3-pro-preview", "--allowed-tools", "mcp_memd_write", *arguments),
        script=script,
        GEMINI_API_KEY="mock",
        GOOGLE_GEMINI_BASE_URL=shop.model.url,
        GEMINI_CLI_TRUST_WORKSPACE="true",
    )


def test_memory_reaches_the_model_and_resuming_keeps_the_first_prompt(user, shop_for):
    write(user.home / ".gemini/settings.json", f"// mine\n{json.dumps(SIGNED_IN)}")
    shop = shop_for("gemini")
    script = [Call("read_file", {"file_path": "src/cart.py"}), Call("mcp_memd_write", DECISION)]
    gemini(shop, "-p", QUESTION, script=script)
    shop.check_memory_arrived_and_was_written()
    assert QUESTION in shop.record()
    assert RULE not in shop.record()

    gemini(shop, "--resume", "latest", "-p", "Go on")
    assert QUESTION in shop.model.heard()
    assert shop.model.heard().count(RULE) == 1
