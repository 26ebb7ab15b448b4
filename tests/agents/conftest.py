"""A project with memory, and real agents that can reach nothing but the mock model."""

import os

import pytest

from tests.agents.mock_model import MockModel
from tests.agents.shop import Shop


@pytest.fixture
def shop_for(user):
    """Sets an agent up with `memctl install`. MEMD_TEST_<AGENT> names its executable."""

    def set_up(agent):
        variable = f"MEMD_TEST_{agent.upper()}"
        if not os.environ.get(variable):
            pytest.skip(f"{variable} is not set")
        return Shop(user, model, agent, os.path.abspath(os.environ[variable]))

    with MockModel() as model:
        yield set_up
