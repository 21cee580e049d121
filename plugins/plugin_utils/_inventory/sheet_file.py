"""A sheet as a file among Ansible's."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible import context
from ansible.errors import AnsibleError
from ansible.inventory.manager import IGNORED
from ansible.parsing.vault import is_encrypted

from ...module_utils._core.errors import FleetError
from .._sheets import limits


def read_decrypted(file: Path, loader: Any) -> bytes:
    try:
        content = limits.FILE.read_file(file, str(file))
    except OSError as error:
        raise FleetError(f"{file} cannot be read: {error.strerror}. Correct `path`.") from None
    if not is_encrypted(content):
        return content
    try:
        # The loader's public way would put the passwords in a temporary file.
        return bytes(loader._get_file_contents(str(file))[0])
    except AnsibleError:
        raise FleetError(
            f"{file} is encrypted, and no vault password that was given opens it. "
            "Use --ask-vault-pass or --vault-password-file."
        ) from None


def is_taken_for_inventory(file: Path) -> bool:
    """Ansible tries every file in an inventory's directory, and reads a CSV file as INI."""
    file = file.resolve()
    for source in context.CLIARGS.get("inventory") or ():
        directory = Path(source).resolve()
        if directory in file.parents:
            return not any(IGNORED.search(part.encode()) for part in file.relative_to(directory).parts)
    return False
