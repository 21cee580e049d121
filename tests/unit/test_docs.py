"""The manual's generated reference, and its links."""

import re

from tests import reference
from tests.support.playbooks import PROJECT


def test_the_reference_says_what_ansible_doc_does():
    written = {path: path.read_text() for path in reference.DIRECTORY.rglob("*.md")}

    assert written == reference.pages(), "Run `make manual`."


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_to_a_heading_in_it():
    dead = []
    for page in (PROJECT / "README.md", *(PROJECT / "docs").rglob("*.md")):
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                dead.append((page.name, name, anchor))

    assert dead == []
