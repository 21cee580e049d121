"""Build stand-in packages."""

import hashlib
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lab import files
from lab.commands import call


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    depends: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    # A tree of files, with maintainer scripts under DEBIAN. @VERSION@ and each of `values` are filled in.
    tree: Path | None = None
    values: Mapping[str, str] = field(default_factory=dict)
    programs: Mapping[str, Path] = field(default_factory=dict)

    @property
    def exactly(self) -> str:
        return f"{self.name} (= {self.version})"


def build(package: Package, repository: Path) -> str:
    """Add it to a flat repository, and return its paragraph of the index."""
    fields = {
        "Package": package.name,
        "Version": package.version,
        "Architecture": "amd64",
        "Maintainer": "The gpufleet lab <lab@lab.invalid>",
        "Depends": ", ".join(package.depends),
        "Conflicts": ", ".join(package.conflicts),
        "Description": "stand-in for the gpufleet lab",
    }
    control = "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
    deb = repository / f"{package.name}_{package.version.rpartition(':')[2]}_amd64.deb"
    with tempfile.TemporaryDirectory(dir=repository) as directory:
        root = Path(directory, "root")
        files.write(root / "DEBIAN/control", control)
        if package.tree:
            upstream_version = package.version.rpartition(":")[2].partition("-")[0]
            files.copy_tree(package.tree, root, {"VERSION": upstream_version, **package.values})
        for name, source in package.programs.items():
            files.copy_file(source, root / "usr/bin" / name, {})
        call("dpkg-deb", "-Zgzip", "--root-owner-group", "--build", root, deb, env={"TMPDIR": directory})
    content = deb.read_bytes()
    return f"{control}Filename: ./{deb.name}\nSize: {len(content)}\nSHA256: {hashlib.sha256(content).hexdigest()}\n\n"
