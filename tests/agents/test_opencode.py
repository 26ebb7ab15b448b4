"""The real OpenCode, headless, with memd as `memctl install` sets it up."""

import json

from tests.agents.mock_model import Call
from tests.agents.shop import CURE, DECISION, QUESTION, RULE


def test_memory_reaches_the_model_and_a_tool_call_writes_a_file(shop_for):
    shop = shop_for("opencode")
    options = {"baseURL": f"{shop.model.url}/v1", "apiKey": "mock"}
    settings = {"provider": {"anthropic": {"options": options, "models": {"mock": {}}}}}
    shop.run(
        *("run", "--model", "anthropic/mock", QUESTION),
        script=[
            Call("read", {"filePath": str(shop.cart)}),
            Call("bash", shop.failing_command()),
            Call("memd_write", DECISION),
        ],
        OPENCODE_CONFIG_CONTENT=json.dumps(settings),
        OPENCODE_DISABLE_MODELS_FETCH="1",
        npm_config_offline="true",  # it would wait for a package that the plugin does not need
    )
    shop.check_memory_arrived_and_was_written()
    assert [shop.model.heard(request).count(CURE) for request in (1, 2)] == [0, 1]
    assert "Long-term memory kept by memd" in shop.model.heard(0)
    assert QUESTION in shop.record()
    assert RULE not in shop.record()
