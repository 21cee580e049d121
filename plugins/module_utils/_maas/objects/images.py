"""Which releases MAAS selects from its image source, and their import."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from ..client import MaasClient, RefusedError, UnavailableError
from .config import commissioning_release
from .plan import Document, Plan, SiteObject, Write

_IMPORT = Write("POST", "boot-resources/?op=import")
# MAAS reads its source's index, and begins an import, some time after it has been told to.
_SECONDS_TO_BEGIN = 120
_SEE_LOG = "Check that the MAAS server reaches its image source and has disk space. `snap logs maas` has the cause."


@dataclass(frozen=True)
class Images(SiteObject):
    releases: list[str] = field(default_factory=list)
    state: str = "present"
    architectures: list[str] = field(default_factory=lambda: ["amd64"])
    source_url: str | None = None
    wait_timeout: float = 3600
    poll_interval: float = 10

    def converge(self, client: MaasClient, check_mode: bool = False) -> Plan:
        names = self._names(client)
        plan = self._select(client, check_mode)
        missing = self._missing(client, names) if self.state == "present" else []
        if not missing:
            return plan
        if not check_mode:
            self._import(client, names)
        before, after = {**plan.before, "not imported": missing}, {**plan.after, "not imported": []}
        return replace(plan, before=before, after=after, write=plan.write or _IMPORT)

    def _names(self, client: MaasClient) -> list[str]:
        names = [name if "/" in name else f"ubuntu/{name}" for name in self.releases]
        commissioning = f"ubuntu/{commissioning_release(client)}"
        if self.state == "present":
            # An uploaded image comes from no source.
            return list(dict.fromkeys([commissioning, *(name for name in names if not name.startswith("custom/"))]))
        if commissioning in names:
            raise FleetError(
                f"MAAS commissions machines with {commissioning}. Set commissioning_distro_series to another first."
            )
        return names

    def _select(self, client: MaasClient, check_mode: bool) -> Plan:
        first = self.plan(client)
        deadline = Deadline(min(self.wait_timeout, _SECONDS_TO_BEGIN))
        while first.changes and not check_mode:
            try:
                super().converge(client)
                break
            except RefusedError as error:
                if "available images" not in str(error):
                    raise
                if deadline.expired:
                    raise FleetError(f"{error} Correct the release or architecture. {_SEE_LOG}") from None
                deadline.pause(self.poll_interval)
        return first

    def plan(self, client: MaasClient) -> Plan:
        """The source and the selections. The import follows them."""
        source = self._source(client)
        path = f"boot-sources/{source['id']}/selections/"
        selections = {f"{entry['os']}/{entry['release']}": entry for entry in client.read(path)}
        before = {"source": source["url"], **{name: entry["arches"] for name, entry in selections.items()}}
        after, writes = dict(before), []
        if self.source_url and not _same_url(source["url"], self.source_url):
            after["source"] = self.source_url
            writes.append(Write("PUT", f"boot-sources/{source['id']}/", {"url": self.source_url}))
        for name in self._names(client):
            selection = selections.get(name)
            selected = selection["arches"] if selection else []
            if self.state == "absent":
                if selection and after.pop(name, None) is not None:
                    writes.append(Write("DELETE", f"{path}{selection['id']}/"))
            elif "*" not in selected and not set(self.architectures) <= set(selected):
                after[name] = list(dict.fromkeys([*selected, *self.architectures]))
                writes.append(_selecting(path, name, selection, after[name]))
        return Plan("images", before, after, next(iter(writes), None))

    def _source(self, client: MaasClient) -> Document:
        sources: list[Document] = client.read("boot-sources/")
        named = [source for source in sources if _same_url(source["url"], self.source_url or "")]
        if named or len(sources) == 1:
            return (named or sources)[0]
        if not sources:
            raise FleetError("MAAS has no image source. It makes one as it starts: run `snap restart maas` there.")
        urls = ", ".join(source["url"] for source in sources)
        raise FleetError(f"MAAS has several image sources: {urls}. Set source_url to the one to select from.")

    def _missing(self, client: MaasClient, names: list[str]) -> list[str]:
        """An image is listed as soon as its download begins, so being listed proves nothing."""
        kernels: dict[str, list[Document]] = {f"{name} {arch}": [] for name in names for arch in self.architectures}
        for resource in client.read("boot-resources/"):
            kernels.get(f"{resource['name']} {resource['architecture'].partition('/')[0]}", []).append(resource)
        return [
            image
            for image, resources in kernels.items()
            if not resources or not all(_is_complete(client, resource) for resource in resources)
        ]

    def _import(self, client: MaasClient, names: list[str]) -> None:
        deadline = Deadline(self.wait_timeout)
        # An import that is under way began with the earlier selections, and MAAS would drop a second one.
        self._wait_until_idle(client, deadline)
        if not self._missing(client, names):
            return
        _IMPORT.send(client)
        beginning = Deadline(min(deadline.remaining, _SECONDS_TO_BEGIN))
        while not _is_importing(client) and self._missing(client, names) and not beginning.expired:
            beginning.pause(self.poll_interval)
        self._wait_until_idle(client, deadline)
        if missing := self._missing(client, names):
            raise FleetError(f"MAAS's import ended without {', '.join(missing)}. {_SEE_LOG}")

    def _wait_until_idle(self, client: MaasClient, deadline: Deadline) -> None:
        while _is_importing(client):
            if deadline.expired:
                raise FleetError(
                    f"After {deadline.seconds:g} s MAAS is still importing images, or too busy to say. Run again to "
                    "keep waiting. Its Images page shows the progress."
                )
            deadline.pause(self.poll_interval)


def _selecting(path: str, name: str, selection: Document | None, architectures: list[str]) -> Write:
    if selection:
        return Write("PUT", f"{path}{selection['id']}/", {"arches": architectures})
    system, _, release = name.partition("/")
    form = {"os": system, "release": release, "arches": architectures, "subarches": "*", "labels": "*"}
    return Write("POST", path, form)


def _same_url(one: str, other: str) -> bool:
    return one.rstrip("/") == other.rstrip("/")


def _is_complete(client: MaasClient, resource: Document) -> bool:
    versions = client.read(f"boot-resources/{resource['id']}/")["sets"]
    return any(version["complete"] for version in versions.values())


def _is_importing(client: MaasClient) -> bool:
    """A region that is busy importing may not answer, and that is no end of the import."""
    try:
        return bool(client.read("boot-resources/", op="is_importing"))
    except UnavailableError:
        return True
