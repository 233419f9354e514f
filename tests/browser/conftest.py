import pytest

from tests.browser.driving import Screen, chromium, find_chromium


@pytest.fixture(scope="module")
def browser():
    """One a module: Playwright keeps an event loop running, which other tests must not find."""
    pytest.importorskip("playwright")
    if find_chromium() is None:
        pytest.skip("no Chromium on PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    """`visit(address, width=1366)` opens a `Screen`. An uncaught error on it fails the test."""
    screens = []

    def open_screen(address, **size):
        screens.append(Screen(browser, address, **size))
        return screens[-1]

    yield open_screen
    for screen in screens:
        screen.page.close()
    assert [problem for screen in screens for problem in screen.problems] == []
