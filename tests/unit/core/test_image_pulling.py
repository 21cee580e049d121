import json

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.image_pulling import SETTINGS, try_the_mirrors

IMAGE = "nvcr.io/nvidia/pytorch:25.08-py3"


@pytest.fixture
def pull(system):
    system.write(
        SETTINGS, json.dumps({"version": 1, "mirrors": ["a:5000", "b:5000"], "registries": ["nvcr.io", "docker.io"]})
    )
    system.install("docker", lambda arguments: (1, "connection refused") if arguments[-1].startswith("a:") else "")
    return lambda name: try_the_mirrors(system.root, system.run, name, Deadline(60))


def test_an_image_comes_from_the_first_mirror_that_has_it_and_gets_its_own_name(system, pull):
    assert pull(IMAGE)
    assert [call[1:2] + call[-1:] for call in system.calls] == [
        ["pull", f"a:5000/{IMAGE}"],
        ["pull", f"b:5000/{IMAGE}"],
        ["tag", IMAGE],
    ]


@pytest.mark.parametrize("name", ["quay.io/team/app:1", "localhost/trainer:1", "Not An Image"])
def test_what_is_not_mirrored_is_left_to_docker(system, pull, name):
    assert (pull(name), system.calls) == (False, [])


def test_without_mirrors_or_with_none_that_delivers_it_is_left_to_docker(system, pull):
    system.install("docker", (1, "connection refused"))
    assert not pull(IMAGE)

    system.path(SETTINGS).unlink()
    system.calls.clear()
    assert (pull(IMAGE), system.calls) == (False, [])
