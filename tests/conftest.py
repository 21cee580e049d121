import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.fake_system import FakeSystem
from tests.support.playbooks import PROJECT

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def captures():
    """Output of real hardware, which is not part of the project."""
    directory = Path(os.environ.get("GPUFLEET_CAPTURES", PROJECT.parent / "shared" / "captures"))
    if not directory.is_dir():
        pytest.skip("the captures are absent: set GPUFLEET_CAPTURES")
    return directory


@pytest.fixture
def system(tmp_path):
    return FakeSystem(tmp_path / "root")
