"""Directories of checkpoints."""

from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.checkpoints.shelf import Shelf
from tests.support.checkpoints import save


def shelf_of(directory, layout, *steps, **options):
    for step in steps:
        save(directory, layout(step))
    return Shelf(directory, **options)


def steps_in(directory):
    return [each.step for each in Shelf(directory).checkpoints()]


def spoil(path):
    content = path.read_bytes()
    path.write_bytes(content[:1000] + bytes(4096) + content[5096:])
