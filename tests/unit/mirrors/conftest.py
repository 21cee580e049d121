import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.files.rclone import Rclone, Stamp


@dataclass(frozen=True)
class Directories(Rclone):
    """rclone's part, on directories, with a hook before each copy. The integration tests run the real one on S3."""

    root: Path = Path()
    copies: list = field(default_factory=list)
    hooks: list = field(default_factory=list)
    is_silent: bool = False

    def reaches(self, account):
        return not self.is_silent

    def path(self, place):
        return self.root / place.replace(":", "/")

    def listing(self, place):
        files = {
            str(path.relative_to(self.path(place))): path for path in self.path(place).rglob("*") if path.is_file()
        }
        return {name: Stamp(path.stat().st_size, str(path.read_bytes())) for name, path in files.items()}

    def knock(self, place):
        self.copy(place, place, [])

    def copy(self, source, target, paths, *options):
        for hook in self.hooks:
            hook(source, target, None)
        for path in sorted(paths):
            for hook in self.hooks:
                hook(source, target, path)
            if (self.path(source) / path).is_file():
                (self.path(target) / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self.path(source) / path, self.path(target) / path)
                self.copies.append((source, target, path))

    def equal(self, source, target, paths, by_bytes):
        here, there = self.listing(source), self.listing(target)
        compared = slice(2 if by_bytes else 1)
        return {
            path for path in here.keys() & there.keys() & set(paths) if here[path][compared] == there[path][compared]
        }


@pytest.fixture
def rclone(tmp_path):
    return Directories({}, Deadline(60), root=tmp_path)
