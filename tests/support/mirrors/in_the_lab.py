"""For the scenario `mirrors`. The upstream S3 service runs on gpu002."""

import shlex
from contextlib import contextmanager
from dataclasses import replace

import pytest

from tests.support.cluster import Site, node, state_dir
from tests.support.mirrors.seaweed import MISSING
from tests.support.playbooks import PROJECT

site = Site(inventories=(PROJECT / "molecule/mirrors/inventory",))
staging, warming = replace(site, playbook="stage_data.yml"), replace(site, playbook="warm.yml")
STAGES = "--tags=package_cache,mirror_client,docker,registry_mirror,file_mirror"
MIRRORS = {"gpu003": "10.77.0.13", "gpu004": "10.77.0.14", "head01": "10.77.0.10"}
SECRETS = ("upstream-secret", "trainer-secret", "pushing {{", "PRIVATE KEY")
ARCHIVE = state_dir().parent / "www/seaweedfs.tar"

with_seaweedfs = pytest.mark.skipif(not ARCHIVE.exists(), reason=MISSING)


def rclone(endpoint, access_key, secret_key):
    """The start of a command line, whose places are `:s3:bucket/prefix`."""
    login = [f"--s3-access-key-id={access_key}", f"--s3-secret-access-key={secret_key}"]
    return shlex.join(
        ["rclone", "--config=/dev/null", "--s3-provider=Other", f"--s3-endpoint=http://{endpoint}", *login]
    )


UPSTREAM = rclone("10.77.0.12:9000", "upstream", "upstream-secret")


def as_trainer(mirror):
    return rclone(f"{MIRRORS[mirror]}:8333", "trainer", "trainer-secret") + " --s3-no-check-bucket"


@contextmanager
def filtered(names, table, hook, rule):
    chain = f"table inet {table} {{ chain packets {{ type filter hook {hook} priority -10; {rule}; }}; }}"
    for name in names:
        node(name).check_output("nft %s", chain)
    try:
        yield
    finally:
        for name in names:
            node(name).check_output(f"nft delete table inet {table}")


def upstreams_down():
    rule = "ip daddr . tcp dport { 10.77.0.1 . 5000, 10.77.0.12 . 9000 } reject with tcp reset"
    return filtered(MIRRORS, "outage", "output", rule)


@contextmanager
def dead(name):
    """As without power: it neither hears nor says anything, but for the tests' own logins."""
    with (
        filtered([name], "deaf", "input", "iif != lo tcp dport != 22 drop"),
        filtered([name], "mute", "output", "oif != lo tcp sport != 22 drop"),
    ):
        yield
