"""Real nginx and apt, with the files that the roles write."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._maas.objects.repositories import PackageRepository
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.service_hosts import ServiceHost
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.client import files_for_apt
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.package_cache import (
    PackageCacheSettings,
    package_cache_component,
)
from tests.support.maas import Site as MaasSite
from tests.support.mirrors.engines import machines
from tests.support.mirrors.registries import Client, digest_of
from tests.support.mirrors.uplink import uplink_to

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("apt-get"), reason="there is no apt")]
PORT = 3142
PACKAGE = os.urandom(1 << 20)
INDEX = (
    f"Package: driver\nVersion: 1\nArchitecture: all\nFilename: ./driver_1~a+b_all.deb\nSize: {len(PACKAGE)}\n"
    f"SHA256: {digest_of(PACKAGE).removeprefix('sha256:')}\n"
)


def repository(request):
    content = {"Packages": INDEX.encode(), "driver_1%7ea%2bb_all.deb": PACKAGE}.get(request.path.rpartition("/")[2])
    return (200, {}, content) if content else (404, {}, b"")


@dataclass
class Site:
    caches: list
    uplink: object
    directory: object

    def download(self, node, source=None):
        """With an apt of the node's own."""
        here = self.directory / node
        (here / "lists/partial").mkdir(parents=True)
        hosts = [ServiceHost(cache.address, cache.address) for cache in self.caches]
        chooser, _, setting = files_for_apt(node, hosts, PORT, [self.uplink.url])
        (here / "choose").write_text(chooser["content"])
        (here / "sources.list").write_text(f"deb [trusted=yes] {source or self.uplink.url}/repo ./\n")
        places = f'Dir::Etc "{here}"; Dir::State::Lists "{here}/lists"; Dir::Cache "{here}";\n'
        chooses = setting["content"].replace(chooser["path"], str(here / "choose"))
        (here / "own.conf").write_text(f'{places}{chooses}APT::Sandbox::User "root"; Acquire::Retries "0";\n')
        # Written by another process, so that no child of ours holds it open while it is run.
        subprocess.run(["sh", "-c", "install choose ready && mv ready choose"], cwd=here, check=True)
        for verb in (["update"], ["download", "driver"]):
            environment = {"PATH": os.environ["PATH"], "APT_CONFIG": str(here / "own.conf")}
            done = subprocess.run(["apt-get", *verb], cwd=here, env=environment, capture_output=True, check=False)
            assert done.returncode == 0, done.stdout + done.stderr
        return next(here.glob("*.deb")).read_bytes()


@pytest.fixture
def site(tmp_path):
    with machines(3) as (far, *caches), uplink_to(far.address, 80) as uplink:
        uplink.intercept = repository
        for cache in caches:
            settings = PackageCacheSettings([uplink.url], PORT, "/var/lib/gpufleet-packages", 1 << 30, 1)
            cache.install(package_cache_component(settings, ServiceHost(cache.address, cache.address)))
            cache.start_unit("gpufleet-package-cache")
            assert cache.wait_for("gpufleet-package-cache", PORT), cache.logs
        yield Site(caches, uplink, tmp_path)


def test_each_cache_downloads_a_package_once_and_serves_it_while_the_repository_and_the_other_cache_are_down(site):
    site.uplink.bytes_per_second = len(PACKAGE) / 2
    with ThreadPoolExecutor(20) as pool:
        assert set(pool.map(site.download, [f"gpu{number}" for number in range(20)])) == {PACKAGE}
    assert len(site.uplink.downloads(".deb")) == 2

    site.uplink.is_down = True
    site.caches[0].die()
    assert {site.download(f"late{number}") for number in range(4)} == {PACKAGE}
    as_from_maas = f"http://{site.caches[0].address}:{PORT}/{site.uplink.url.removeprefix('http://')}"
    assert site.download("deployed", as_from_maas) == PACKAGE


def test_maas_is_pointed_at_a_cache_only_if_that_delivers_what_commissioning_needs(site):
    maas = MaasSite()
    address = f"http://{site.caches[0].address}:{PORT}/{site.uplink.url.removeprefix('http://')}/ubuntu"
    try:
        with pytest.raises(FleetError, match="lacks main"):
            PackageRepository(repository_url=f"{address}-partial").converge(maas.client())
        site.uplink.intercept = lambda request: (200, {}, b"an index")

        assert PackageRepository(repository_url=address).converge(maas.client()).after["url"] == address
        assert site.uplink.downloads("/universe/binary-amd64/Packages.xz")
    finally:
        maas.maas.stop()


def test_without_any_cache_apt_goes_its_usual_way(site):
    for cache in site.caches:
        cache.die()

    assert site.download("gpu001") == PACKAGE


def test_it_fetches_from_its_repositories_alone_and_only_reads(site):
    client, server = Client(f"http://{site.caches[0].address}:{PORT}"), site.uplink.url.removeprefix("http://")

    assert client.ask("GET", f"/{server}/repo/Packages").text == INDEX
    assert client.ask("GET", f"/{site.caches[1].address}:{PORT}/{server}/repo/Packages").status_code == 403
    assert client.ask("PUT", f"/{server}/repo/Packages").status_code == 405
