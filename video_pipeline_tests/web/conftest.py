from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from video_pipeline_tests.support.browser import browser_page
from video_pipeline_tests.web.serving import serving


@pytest.fixture(scope="package")
def profile():
    """One for all tests, as a new one takes a second. Each server's port keeps its cookies and storage apart."""
    expect.set_options(timeout=20_000)
    with browser_page() as page:
        yield page.context


@pytest.fixture
def visit(profile):
    """Opens a shop's pages in a new tab. A script error, or a breach of their policy, fails the test."""
    ports, errors = {}, []
    # A second visitor comes by another host name, and so has a name of their own.
    hosts = iter(("127.0.0.1", "localhost"))
    with ExitStack() as stack:

        def visit(shop, path="/review", name="Ada", width=1440, height=900, token="secret"):
            if shop not in ports:
                ports[shop] = stack.enter_context(serving(shop)).rpartition(":")[2]
            page = stack.enter_context(profile.new_page())
            page.set_viewport_size({"width": width, "height": height})
            page.on("pageerror", lambda error: errors.append(error))
            page.on("console", lambda message: "Security Policy" in message.text and errors.append(message.text))
            page.add_init_script(f"location.protocol === 'http:' && localStorage.setItem('reviewer', '{name}')")
            page.goto(f"http://{next(hosts)}:{ports[shop]}{path}{'&' if '?' in path else '?'}token={token}")
            return page

        yield visit
    assert not errors
