"""What all report pages share: one file that loads nothing, escapes all text, and looks like the others."""

from __future__ import annotations

import base64
import datetime
import hashlib
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from ....module_utils._core.findings import Action
from ....module_utils._core.names import host_ranges
from ....module_utils._core.wording import counted

ACTION_LABELS = {
    Action.NONE.value: "",
    Action.WATCH.value: "Watch",
    Action.RESTART_JOB.value: "Restart the job",
    Action.FIX_CONFIG.value: "Fix the configuration",
    Action.RESET_GPU.value: "Reset the GPU",
    Action.REBOOT.value: "Reboot",
    Action.POWER_CYCLE.value: "Power cycle",
    Action.TICKET.value: "Open a ticket",
}
PAGES = {"health": "Health", "fabric": "Fabric", "acceptance": "Acceptance", "repair": "Repair"}
"""The report's pages, which lie side by side as NAME.html."""
_FRAME = Path(__file__).parent


def render_page(
    directory: Path,
    title: str,
    time: float,
    data: object,
    parts: Sequence[Path] = (),
    root: str = "",
    **content: object,
) -> str:
    """Fill in `directory`'s page.html, which extends frame.html, and embed its styles and scripts in name order.

    The scripts find `data` as `pageData`. `parts` are the directories of what `render_part` has made for the page.
    `root` leads from the page's directory to that of `PAGES`.
    """
    style, script = (_joined(pattern, _FRAME, *parts, directory) for pattern in ("*.css", "*.js"))
    return _template("page.html", directory, *parts).render(
        title=title,
        time=datetime.datetime.fromtimestamp(time, datetime.timezone.utc),
        data=data,
        pages=PAGES,
        root=root,
        style=style,
        script=script,
        policy=_content_security_policy(style, script),
        action_labels=ACTION_LABELS,
        **content,
    )


def render_part(directory: Path, **content: object) -> str:
    """Fill in `directory`'s part.html. The text in it is escaped, so a page may mark it as safe."""
    return _template("part.html", directory).render(action_labels=ACTION_LABELS, **content)


def _template(name: str, *directories: Path) -> Template:
    environment = Environment(
        loader=FileSystemLoader([*directories, _FRAME]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(counted=counted, host_ranges=host_ranges)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(name)


def _joined(pattern: str, *directories: Path) -> str:
    paths = (path for directory in directories for path in sorted(directory.glob(pattern)))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _content_security_policy(style: str, script: str) -> str:
    rules = [
        "default-src 'none'",
        f"style-src '{_digest(style)}'",
        f"script-src '{_digest(script)}'",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
    ]
    return "; ".join(rules)


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
