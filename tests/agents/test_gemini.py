"""The real Gemini CLI, headless, with memd as `memctl install` sets it up."""

import json

from tests.agents.mock_model import Call
from tests.agents.shop import DECISION, QUESTION, RULE
from tests.support.user import write

SIGNED_IN = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
}


def test_memory_reaches_the_model_and_a_tool_call_writes_a_file(user, shop_for):
    write(user.home / ".gemini/settings.json", f"// mine\n{json.dumps(SIGNED_IN)}")
    shop = shop_for("gemini")
    shop.run(
        *("--model", "gemini-2.5-flash", "--allowed-tools", "mcp_memd_write", "-p", QUESTION),
        script=[Call("read_file", {"file_path": "src/cart.py"}), Call("mcp_memd_write", DECISION)],
        GEMINI_API_KEY="mock",
        GOOGLE_GEMINI_BASE_URL=shop.model.url,
        GEMINI_CLI_TRUST_WORKSPACE="true",
    )
    shop.check_memory_arrived_and_was_written()
    assert QUESTION in shop.record()
    assert RULE not in shop.record()
