"""A registry mirror of real nginx and docker-registry on loopback, a real upstream, and a client."""

import base64
import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urljoin

import requests

from ansible_collections.gpufleet.cluster.plugins.action.registry_mirror import ARGUMENT_SPEC
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.deadline import Deadline
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.image_names import MANIFEST_TYPES, Image
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.schema import record
from ansible_collections.gpufleet.cluster.plugins.module_utils._mirrors.images.warming import Warmer, open_cache
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._fleet.service_hosts import ServiceHost
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.authority import Authority
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.registry import registry_component
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._mirrors.registry_settings import RegistrySettings
from tests.support.mirrors.engines import machines, program
from tests.support.mirrors.uplink import uplink_to

OCI = "application/vnd.oci.image"
PASSWORD = "p@ss/w:rd {{ 007 }}"
FRONT = "gpufleet-registry-mirror"


def settings_with(**given):
    defaults = {name: option.get("default") for name, option in ARGUMENT_SPEC.items()}
    del defaults["hosts"], defaults["allow_disruption"]
    return record(RegistrySettings)(defaults | given, "")


def digest_of(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


@dataclass
class Client:
    url: str
    authority: str | bool = True
    login: tuple | None = None

    def ask(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env = False
            url = urljoin(self.url, path)
            return session.request(method, url, verify=self.authority, auth=self.login, timeout=120, **options)

    def push(self, repository, tag="latest", layers=None, architectures=None):
        """Return the layers' digests."""
        layers = layers or [os.urandom(50_000)]
        if not architectures:
            self._push_manifest(repository, tag, self._manifest(repository, layers))
            return list(map(digest_of, layers))
        builds = [
            self._push_manifest(repository, None, self._manifest(repository, [layer]))
            | {"platform": {"os": "linux", "architecture": architecture}}
            for layer, architecture in zip(layers, architectures, strict=True)
        ]
        self._push_manifest(repository, tag, {"mediaType": f"{OCI}.index.v1+json", "manifests": builds})
        return list(map(digest_of, layers))

    def pull(self, repository, tag="latest"):
        """As containerd does. Return the layers' digests."""
        digest = self._get("HEAD", f"/v2/{repository}/manifests/{tag}").headers["Docker-Content-Digest"]
        manifest = json.loads(self._piece(repository, "manifests", digest))
        if "manifests" in manifest:
            build = next(each for each in manifest["manifests"] if each["platform"]["architecture"] == "amd64")
            manifest = json.loads(self._piece(repository, "manifests", build["digest"]))
        for each in (manifest["config"], *manifest["layers"]):
            self._piece(repository, "blobs", each["digest"])
        return [each["digest"] for each in manifest["layers"]]

    def _get(self, method, path):
        reply = self.ask(method, path, headers={"Accept": MANIFEST_TYPES})
        reply.raise_for_status()
        return reply

    def _piece(self, repository, kind, digest):
        content = self._get("GET", f"/v2/{repository}/{kind}/{digest}").content
        assert digest_of(content) == digest
        return content

    def _manifest(self, repository, layers):
        config = json.dumps({"rootfs": {"diff_ids": list(map(digest_of, layers))}}).encode()
        return {
            "mediaType": f"{OCI}.manifest.v1+json",
            "config": self._push_blob(repository, "config.v1+json", config),
            "layers": [self._push_blob(repository, "layer.v1.tar", layer) for layer in layers],
        }

    def _push_blob(self, repository, kind, content):
        begun = self.ask("POST", f"/v2/{repository}/blobs/uploads/")
        begun.raise_for_status()
        self.ask(
            "PUT", begun.headers["Location"], params={"digest": digest_of(content)}, data=content
        ).raise_for_status()
        return {"mediaType": f"{OCI}.{kind}", "digest": digest_of(content), "size": len(content)}

    def _push_manifest(self, repository, tag, manifest):
        content, kind = json.dumps({"schemaVersion": 2, **manifest}).encode(), manifest["mediaType"]
        path = f"/v2/{repository}/manifests/{tag or digest_of(content)}"
        self.ask("PUT", path, data=content, headers={"Content-Type": kind}).raise_for_status()
        return {"mediaType": kind, "digest": digest_of(content), "size": len(content)}


def asking_for_a_password(url, with_tokens):
    """For an uplink: the login of a private registry."""
    login = f"Basic {base64.b64encode(f'ada:{PASSWORD}'.encode()).decode()}"
    challenge = f'Bearer realm="{url}/token",service="test"' if with_tokens else 'Basic realm="test"'

    def intercept(request):
        given = request.headers.get("Authorization")
        if request.path.startswith("/token"):
            return (200, {}, b'{"token": "granted"}') if given == login else (401, {}, b"")
        if given != ("Bearer granted" if with_tokens else login):
            return 401, {"WWW-Authenticate": challenge}, b""
        return None

    return intercept


class RegistryMirror:
    def __init__(self, hosts, upstream, uplink):
        self.hosts, self.uplink = hosts, uplink
        self.upstream = Client(f"http://{upstream.address}:5000")
        self.authority = Authority(upstream.root / "state")

    def set_up(self, **given):
        upstreams = [{"name": name, "url": self.uplink.url} for name in ("docker.io", "nvcr.io")]
        usual = {"upstreams": upstreams, "users": [{"name": "ada", "password": PASSWORD}], "min_free": "1M"}
        self.settings = settings_with(**usual | given)
        named = [ServiceHost(f"mirror{index}", host.address) for index, host in enumerate(self.hosts)]
        for host, name in zip(self.hosts, named, strict=True):
            host.install(registry_component(self.settings, named, name, self.authority))
            self.boot(host)

    def boot(self, host):
        host.die()
        wanted = host.path("/etc/systemd/system/gpufleet-registries.target").read_text().split("Wants=")[1:]
        registries = [line.split(".service")[0] for line in wanted]
        for unit in (FRONT, *registries):
            host.start_unit(unit)
        assert host.wait_for(FRONT, self.settings.port), host.logs
        for unit in registries:
            host.wait_for(unit, path=f"/run/gpufleet-registries/{unit.partition('@')[2]}/socket")

    def client(self, host, port=5000, login=None):
        authority = host.path("/etc/gpufleet/registry-mirror/authority.crt")
        return Client(f"https://{host.address}:{port}", str(authority), login)

    def warm(self, host, name, platforms=("linux/amd64",), **options):
        return Warmer(*open_cache(host.root, Deadline(120)), platforms, **options).warm(Image.named(name))

    def pull_at_once(self, repository, clients=20):
        with ThreadPoolExecutor(clients) as pool:
            hosts = [self.hosts[index % len(self.hosts)] for index in range(clients)]
            return list(pool.map(lambda host: self.client(host).pull(repository), hosts))


def start_registry(machine, port, upstream_url=None):
    storage = {"filesystem": {"rootdirectory": str(machine.root / f"registry-{port}")}}
    config = {"version": "0.1", "storage": storage, "http": {"addr": f"{machine.address}:{port}"}}
    path = machine.root / f"registry-{port}.json"
    path.write_text(json.dumps(config | ({"proxy": {"remoteurl": upstream_url}} if upstream_url else {})))
    machine.start(path.stem, [program("/usr/bin/docker-registry"), "serve", path])
    assert machine.wait_for(path.stem, port), machine.logs
    return Client(f"http://{machine.address}:{port}")


@contextmanager
def registry_mirror(count):
    """It runs once `set_up` is called."""
    with machines(count + 1) as (upstream, *hosts), uplink_to(upstream.address, 5000) as uplink:
        start_registry(upstream, 5000)
        yield RegistryMirror(hosts, upstream, uplink)
