"""Write the parts of the manual that come from the code: `make manual`."""

import re
import shutil

import yaml

from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.kernel import manual as codes
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.registry import FAMILIES
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._bmc_health import catalog as out_of_band
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._monitoring.server import RULES
from tests import reference
from tests.support.markdown import row, table
from tests.support.playbooks import PROJECT

MARK = "<!-- `make manual` writes the rest of this page from the code. -->\n"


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


def without_templates(text):
    text = re.sub(r"{{- range.*{{ end }}", " its findings.", text).replace("{{ with $labels.component }}", "")
    text = re.sub(r"{{ \. }}.*{{ end }}", "{{ $labels.component }}", text).replace("$labels.instance", "$host")
    return re.sub(r"{{ \$(?:labels\.)?(\w+).*?}}", lambda found: found[1].upper(), " ".join(text.split()))


def alerts():
    rules = [rule for rule in yaml.safe_load(RULES.read_text())["groups"][0]["rules"] if "alert" in rule]
    rows = [
        row(
            f"`{rule['alert']}`",
            rule["labels"]["severity"],
            rule.get("for", ""),
            *map(without_templates, rule["annotations"].values()),
        )
        for rule in sorted(rules, key=lambda rule: rule["labels"]["severity"])
    ]
    yield table(["Alert", "Severity", "After", "It says", "What to do"], rows)


PAGES = {
    PROJECT / "docs" / name: write for name, write in {"checks.md": checks, "xid.md": xids, "alerts.md": alerts}.items()
}


def as_it_should_be(page):
    return page.read_text().partition(MARK)[0] + MARK + "\n" + "\n\n".join(PAGES[page]()) + "\n"


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(as_it_should_be(path))
    shutil.rmtree(reference.DIRECTORY, ignore_errors=True)
    for path, text in reference.pages().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
