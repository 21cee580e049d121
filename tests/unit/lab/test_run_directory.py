import os
import tempfile
from pathlib import Path

import pytest

from lab import paths, run_directory
from lab.errors import LabError


@pytest.fixture
def directory(monkeypatch):
    # pytest's own temporary paths are too long for the lab's sockets.
    with tempfile.TemporaryDirectory() as parent:
        monkeypatch.setattr(paths, "RUN", Path(parent, "lab"))
        yield paths.RUN


def test_a_second_lab_is_refused_until_the_first_has_ended(directory):
    lock = run_directory.claim()
    with pytest.raises(LabError, match="already running"):
        run_directory.claim()
    os.close(lock)
    os.close(run_directory.claim())
    run_directory.remove()
    assert not directory.exists()


def test_a_directory_with_other_files_is_neither_used_nor_removed(directory):
    directory.mkdir()
    (directory / "thesis.tex").touch()
    with pytest.raises(LabError, match="not the lab's"):
        run_directory.claim()
    run_directory.remove()
    assert (directory / "thesis.tex").exists()
