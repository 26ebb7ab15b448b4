import pytest
from playwright.sync_api import expect, sync_playwright

from tests.viewer.browser import launch, tab

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")  # Playwright holds an event loop, which other tests must not meet
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(playwright):
    return launch(playwright)


@pytest.fixture
def page(browser, user, request):
    with tab(browser, **getattr(request, "param", {})) as page:
        yield page


@pytest.fixture
def meaning(user, model):
    """Turns search by meaning on, as it is by default."""
    user.configure(meaning=True, model=model)


@pytest.fixture
def shop(user):
    """The sample Jotbook project, as the working folder. Returns its vault's folder."""
    user.sample("jotbook", "shop")
    return user.repository("shop") / ".claude-memory"
