import pytest
from playwright.sync_api import expect, sync_playwright

from tests.viewer.browser import launch

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")  # Playwright holds an event loop, which other tests must not meet
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def page(browser, user, request):
    """A tab in a fresh profile. An uncaught exception in it fails the test."""
    options = getattr(request, "param", {})
    context = browser.new_context(viewport={"width": 1440, "height": 900}, **options)
    failures = []
    context.on("weberror", lambda failure: failures.append(failure.error))
    yield context.new_page()
    context.close()
    assert not failures


@pytest.fixture
def meaning(user, model):
    """Turns search by meaning on, as it is by default."""
    user.configure(meaning=True, model=model)


@pytest.fixture
def shop(user):
    """The sample Jotbook project, as the working folder. Returns its vault's folder."""
    user.sample("jotbook", "shop")
    return user.repository("shop") / ".claude-memory"
