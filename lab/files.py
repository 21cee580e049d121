"""Write the files that end up in nodes."""

from collections.abc import Mapping
from pathlib import Path


def write(path: Path, content: str | bytes, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    path.chmod(mode)


def copy_tree(source: Path, target: Path, values: Mapping[str, str]) -> None:
    """Replace each @NAME@ in names and contents, and leave the checkout's owner and modes behind."""
    for file in source.rglob("*"):
        if file.is_file():
            copy_file(file, target / _fill(str(file.relative_to(source)), values), values)


def copy_file(source: Path, target: Path, values: Mapping[str, str]) -> None:
    text = _fill(source.read_text(), values)
    write(target, text, 0o755 if text.startswith("#!") else 0o644)


def _fill(text: str, values: Mapping[str, str]) -> str:
    for name, value in values.items():
        text = text.replace(f"@{name}@", value)
    return text
