"""Take the README's picture of the report: `make picture`."""

import tempfile
from pathlib import Path

from tests.support.browser import chromium
from tests.support.playbooks import PROJECT
from tests.support.sample_site import write_sample

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        write_sample(Path(name))
        browser.open(Path(name, "health.html"), size=(1440, 800))
        browser.screenshot(PROJECT / "docs" / "report.png")
