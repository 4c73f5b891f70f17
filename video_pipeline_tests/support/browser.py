"""Headless Chromium that can reach this machine and nothing else."""

from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

from video_pipeline_tests.support.processes import find_program

_LOOPBACK = ("127.0.0.1", "localhost")
_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-quic",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    # Without a graphics card, emulating one only takes time. And a process for each page would too.
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--process-per-site",
    # Covers numeric addresses too, and what the browser fetches for itself.
    "--host-resolver-rules=MAP * ~NOTFOUND, " + ", ".join(f"EXCLUDE {host}" for host in _LOOPBACK),
]


@contextmanager
def browser_page(width=1440, height=900, **options):
    """A Playwright page. The options are those of `Browser.new_context`."""
    chromium = find_program("chromium", "chromium")
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=chromium, args=_FLAGS)) as browser,
    ):
        context = browser.new_context(viewport={"width": width, "height": height}, service_workers="block", **options)
        yield context.new_page()
