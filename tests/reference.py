"""The reference of modules, roles and plugins, from what `ansible-doc` says of them."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.markdown import row, table
from tests.support.playbooks import PROJECT, ansible_environment

DIRECTORY = PROJECT / "docs" / "reference"
_KINDS = {
    "role": ("Roles", "roles/*"),
    "module": ("Modules", "plugins/modules/*.py"),
    "inventory": ("Inventory plugins", "plugins/inventory/*.py"),
    "filter": ("Filters", "plugins/filter/*.py"),
    "lookup": ("Lookups", "plugins/lookup/*.py"),
}
_MARK = "<!-- `make manual` writes this page from the code. -->"
_PREFIX = "gpufleet.cluster."


def pages():
    """The text of each, by its path."""
    found, index = {}, ["# Reference", _MARK, f"Every name begins with `{_PREFIX}`. `ansible-doc` shows the same."]
    for kind, (title, pattern) in _KINDS.items():
        rows = []
        for name, entry in _documents(kind, sorted(path.stem for path in PROJECT.glob(pattern))).items():
            parts = list(_of_a_role(entry) if kind == "role" else _of_a_plugin(entry))
            found[DIRECTORY / kind / f"{name}.md"] = "\n\n".join([f"# `{name}`", _MARK, *parts]) + "\n"
            rows.append(row(f"[{name}]({kind}/{name}.md)", parts[0]))
        index += [f"## {title}", table(["Name", "Purpose"], rows)]
    return {DIRECTORY / "README.md": "\n\n".join(index) + "\n", **found}


def _documents(kind, names):
    argv = [Path(sys.executable).with_name("ansible-doc"), "--json", "--type", kind, *(_PREFIX + n for n in names)]
    with tempfile.TemporaryDirectory() as home:
        shown = subprocess.run(
            argv, env=ansible_environment(Path(home)), stdin=subprocess.DEVNULL, capture_output=True, check=True
        )
    documents = json.loads(shown.stdout)
    return {name: documents[_PREFIX + name] for name in names}


def _of_a_role(entry):
    for name, point in sorted(entry["entry_points"].items(), key=lambda pair: (pair[0] != "main", pair[0])):
        if name != "main":
            yield f"## `tasks_from: {name}`"
        yield from _described(point, "Variable")


def _of_a_plugin(entry):
    yield from _described(entry["doc"], "Option")
    yield from ("## Examples", f"```yaml\n{entry['examples'].strip()}\n```")
    if entry.get("return"):
        yield from ("## Returns", table(["Key", "Type", "When", "Meaning"], _rows(entry["return"], _when)))


def _described(document, noun):
    yield f"{_text(document['short_description'])}."
    yield from (_text(each) for key in ("description", "notes") for each in _listed(document.get(key, [])))
    if document.get("options"):
        yield table([noun, "Type", "Default", "Meaning"], _rows(document["options"], _default))


def _rows(entries, third, prefix=""):
    for name, entry in entries.items():
        kind = entry.get("type", "str") + (f" of {entry['elements']}" if entry.get("elements") else "")
        choices = f" One of {', '.join(f'`{each}`' for each in entry['choices'])}." if entry.get("choices") else ""
        yield row(f"`{prefix}{name}`", kind, third(entry), _text(entry.get("description", "")) + choices)
        inner = entry.get("suboptions") or entry.get("options") or entry.get("contains") or {}
        yield from _rows(inner, third, f"{prefix}{name}.")


def _default(entry):
    if entry.get("required"):
        return "required"
    return "" if entry.get("default") is None else f"`{json.dumps(entry['default'])}`"


def _when(entry):
    return _text(entry.get("returned", ""))


def _listed(text):
    return [text] if isinstance(text, str) else text


def _text(paragraphs):
    text = " ".join(" ".join(_listed(paragraphs)).split())
    text = re.sub(rf"\bM\({re.escape(_PREFIX)}(\w+)\)", r"[`\1`](../module/\1.md)", text)
    return re.sub(r"\b(?:[CEIMOUV]|RV)\(([^)]*)\)", r"`\1`", text)
