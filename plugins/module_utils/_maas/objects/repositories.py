"""Where deployed and commissioning machines get their packages."""

from __future__ import annotations

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from ..._core.http import HttpClient, NoAnswerError
from ..client import MaasClient
from .config import commissioning_release
from .plan import Document, Plan, SiteObject, Write, differences, given

_PATH = "package-repositories/"
_UBUNTU_ARCHIVES = ("main_archive", "ports_archive")
_SHOWN = ("url", "enabled", "key", "distributions", "components", "disabled_components")
_SECONDS_FOR_MIRROR = 15
_UNVERIFIED = "If only the machines can reach it, set verify to false (the role's maas_package_mirror_verify)."


@dataclass(frozen=True)
class PackageRepository(SiteObject):
    name: str = "main_archive"
    repository_url: str | None = None
    state: str = "present"
    signing_key: str | None = None
    distributions: list[str] | None = None
    components: list[str] | None = None
    releases: list[str] = field(default_factory=list)
    verify: bool = True

    def plan(self, client: MaasClient) -> Plan:
        self._check_options()
        subject = f"package repository {self.name}"
        found: Document = next((entry for entry in client.read(_PATH) if entry["name"] == self.name), {})
        before = {name: found[name] for name in _SHOWN} if found else {}
        if self.state == "absent":
            return Plan(subject, before, {}, Write("DELETE", f"{_PATH}{found['id']}/") if found else None)

        after = {**before, **self._wanted(before)}
        changed = differences(before, after)
        if not found:
            return Plan(subject, before, after, Write("POST", _PATH, {"name": self.name, **changed}))
        if "url" in changed and self.verify and self.name in _UBUNTU_ARCHIVES:
            names = [commissioning_release(client), *(name.removeprefix("ubuntu/") for name in self.releases)]
            releases = [name for name in names if "/" not in name]
            _verify_mirror(after["url"], releases, "amd64" if self.name == "main_archive" else "arm64")
        return Plan(subject, before, after, Write("PUT", f"{_PATH}{found['id']}/", changed) if changed else None)

    def _check_options(self) -> None:
        if "@" in (self.repository_url or "").partition("//")[2].partition("/")[0]:
            raise FleetError("repository_url must not hold a user name or password: MAAS shows it to every user.")
        if self.name in _UBUNTU_ARCHIVES and (self.state == "absent" or self.components or self.distributions):
            raise FleetError(
                f"{self.name} is Ubuntu's own archive, which every machine needs whole. It cannot be removed, and "
                "takes no components or distributions. To add a repository, give it another name."
            )

    def _wanted(self, before: Document) -> Document:
        wanted = given(enabled=True, distributions=self.distributions, components=self.components)
        if str(self.repository_url).rstrip("/") != before.get("url", "").rstrip("/"):
            wanted["url"] = self.repository_url
        if self.signing_key is not None:
            wanted["key"] = self.signing_key.strip()
        if "universe" in before.get("disabled_components", []):
            wanted["disabled_components"] = [name for name in before["disabled_components"] if name != "universe"]
        return wanted


def _verify_mirror(url: str, releases: list[str], architecture: str) -> None:
    """Commissioning installs lldpd and other tools from universe, which partial mirrors often leave out."""
    mirror, root = HttpClient(url), urlsplit(url).path.rstrip("/")
    for release in dict.fromkeys(releases):
        for component in ("main", "universe"):
            if not _has_index(mirror, f"{root}/dists/{release}/{component}/binary-{architecture}"):
                raise FleetError(
                    f"The mirror {url} lacks {component} of {release} for {architecture}. Commissioning and "
                    "deployment need both main and universe. Add it to the mirror, or correct the address."
                )


def _has_index(mirror: HttpClient, directory: str) -> bool:
    for name in ("Packages.xz", "Packages.gz"):
        try:
            status = mirror.send("HEAD", f"{directory}/{name}", {}, None, Deadline(_SECONDS_FOR_MIRROR)).status
        except NoAnswerError as error:
            raise FleetError(f"The mirror at {error} {_UNVERIFIED}") from None
        if status == 200:
            return True
        if status != 404:
            raise FleetError(f"The mirror answered {status} for {mirror.origin}{directory}/{name}. {_UNVERIFIED}")
    return False
