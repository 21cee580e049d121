"""Write the parts of the manual that come from the code: `make manual`."""

from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.kernel import manual as codes
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.registry import FAMILIES
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bmc_health import catalog as out_of_band
from tests.support.playbooks import PROJECT

MARK = "<!-- `make manual` writes the rest of this page from the code. -->\n"


def row(*cells):
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def table(headings, rows):
    return "\n".join([row(*headings), "|---" * len(headings) + "|", *rows])


def outcome(symptom):
    return f"`{symptom.verdict.value}`", f"`{symptom.action.value}`"


def check_section(check):
    parts = [f"### `{check.name}`", f"{check.title}. Reads: {check.reads}."]
    if check.finds:
        rows = [row(f"`{symptom.code}`", *outcome(symptom), symptom.meaning) for symptom in check.finds]
        parts.append(table(["Code", "Verdict", "Action", "Meaning"], rows))
    if getattr(check, "other_codes", None):
        parts.append("[Xid and SXid codes](xid.md) lists the codes from NVIDIA's tables.")
    if check.thresholds:
        rows = [row(f"`{name}`", f"{limit.default:.10g}", limit.meaning) for name, limit in check.thresholds.items()]
        parts.append(table(["Threshold", "Default", "Meaning"], rows))
    return "\n\n".join(parts)


def checks():
    families = {**FAMILIES, "Out of band": out_of_band.CHECKS}
    links = {family: ", ".join(f"[{each.name}](#{each.name})" for each in families[family]) for family in families}
    yield table(["Family", "Checks"], [row(*pair) for pair in links.items()])
    for family, members in families.items():
        yield f"## {family}"
        yield from map(check_section, members)


def xids():
    for title, entries, others in (
        ("Xid", codes.XID_ROWS, codes.OTHER_XIDS),
        ("SXid", codes.SXID_ROWS, codes.OTHER_SXIDS),
    ):
        rows = [
            row(f"`{symptom.code}`", *outcome(symptom), ". ".join(filter(None, [symptom.meaning, exceptions])))
            for symptom, exceptions in entries
        ]
        yield from (f"## {title}", others, table(["Code", "Verdict", "Action", "Meaning"], rows))


PAGES = {PROJECT / "docs" / "checks.md": checks, PROJECT / "docs" / "xid.md": xids}


def as_it_should_be(page):
    return page.read_text().partition(MARK)[0] + MARK + "\n" + "\n\n".join(PAGES[page]()) + "\n"


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(as_it_should_be(path))
