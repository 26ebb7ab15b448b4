"""The real Copilot CLI, headless, with memd as `memctl install` and `memctl init` set it up."""

from tests.agents.mock_model import Call
from tests.agents.shop import CURE, DECISION, QUESTION, RULE


def copilot(shop, prompt, script=()):
    shop.run(
        *("--model", "gpt-5.5", "-p", prompt),
        script=script,
        COPILOT_OFFLINE="true",
        COPILOT_ALLOW_ALL="true",  # this also trusts the project's hook
        COPILOT_PROVIDER_BASE_URL=f"{shop.model.url}/v1",
        COPILOT_PROVIDER_WIRE_API="responses",
        MEMD_HOME=str(shop.user.memd_home),  # for the project's hook, which names no path
    )


def test_memory_reaches_the_model_through_the_users_hooks_or_the_projects(shop_for):
    shop = shop_for("copilot")
    copilot(
        shop,
        QUESTION,
        [
            Call("view", {"path": str(shop.cart)}),
            Call("bash", shop.failing_command()),
            Call("memd-write", DECISION),
        ],
    )
    shop.check_memory_arrived_and_was_written()
    assert [shop.model.heard(request).count(CURE) for request in (1, 2)] == [0, 1]
    assert "Long-term memory kept by memd" in shop.model.heard(0)
    assert shop.record().count(f"> {QUESTION}") == 1

    shop.user.memctl("uninstall")
    copilot(shop, "Hello")
    assert shop.model.heard().count(RULE) == 1
