"""The image source, which offers `MaasSpec.images`, what is selected from it, and the import."""

import threading
from typing import Any
from urllib.parse import urlsplit

from .documents import Document
from .messages import Reply, Request, invalid, refusal
from .region import Region
from .site_records import Routes, Table, sent, sent_lists

_ARCHITECTURES = {"amd64", "arm64"}


class ImagesApi:
    def __init__(self, region: Region) -> None:
        self._region = region
        self._offered = {image.removeprefix("ubuntu/") for image in region.spec.images}
        self._sources, self._selections = Table("BootSource"), Table("BootSourceSelection")
        self._resources = Table("BootResource")
        self._complete: set[int] = set()
        self._importing = False
        source = self._sources.add(url="http://images.maas.io/ephemeral-v3/stable/")
        for release in region.releases or [str(region.config["commissioning_distro_series"])]:
            everything = {"subarches": ["*"], "labels": ["*"], "boot_source_id": source["id"]}
            self._selections.add(os="ubuntu", release=release, arches=["amd64"], **everything)
        if not region.spec.fresh:
            self._finish(self._list_selected())

    def routes(self) -> Routes:
        return {
            "boot-sources/": {("GET", None): lambda request: self._sources.rows},
            r"boot-sources/(\d+)/": {("PUT", None): self.update_source},
            r"boot-sources/(\d+)/selections/": {("GET", None): self.selections, ("POST", None): self.select},
            r"boot-sources/(\d+)/selections/(\d+)/": {("PUT", None): self.reselect, ("DELETE", None): self.deselect},
            "boot-resources/": {
                ("GET", None): lambda request: self._resources.rows,
                ("GET", "is_importing"): lambda request: self._importing,
                ("POST", "import"): self.start_import,
            },
            r"boot-resources/(\d+)/": {("GET", None): self.resource},
        }

    def update_source(self, request: Request, source_id: str) -> Any:
        source = self._sources.get(id=source_id)
        source.update(sent(request, "url"))
        return source

    def selections(self, request: Request, source_id: str) -> Any:
        return self._selections.where(boot_source_id=self._sources.get(id=source_id)["id"])

    def select(self, request: Request, source_id: str) -> Any:
        fields = sent(request, "os", "release") | sent_lists(request, "arches", "subarches", "labels")
        self._check_offered(fields)
        if self._selections.where(os=fields["os"], release=fields["release"]):
            raise invalid(__all__="Boot source selection with this Boot source, Os and Release already exists.")
        return self._selections.add(boot_source_id=self._sources.get(id=source_id)["id"], **fields)

    def reselect(self, request: Request, source_id: str, selection_id: str) -> Any:
        selection = self._selections.get(boot_source_id=source_id, id=selection_id)
        fields = sent_lists(request, "arches", "subarches", "labels")
        self._check_offered(selection | fields)
        selection.update(fields)
        return selection

    def deselect(self, request: Request, source_id: str, selection_id: str) -> Any:
        selection = self._selections.get(boot_source_id=source_id, id=selection_id)
        if selection["release"] == self._region.config["commissioning_distro_series"]:
            raise refusal(400, "Unable to delete it. It is the operating system used in ephemeral environments.")
        return self._selections.delete(selection)

    def resource(self, request: Request, resource_id: str) -> Any:
        resource = self._resources.get(id=resource_id)
        return {**resource, "sets": {"20261201": {"label": "stable", "complete": resource["id"] in self._complete}}}

    def start_import(self, request: Request) -> Any:
        """One import runs at a time, with the selections that it began with. Its images are listed at once."""
        if not self._importing:
            self._importing = True
            listed = self._list_selected()
            # Nothing can be downloaded from such a host, and MAAS says so in its log alone.
            is_reachable = not (urlsplit(self._sources.rows[0]["url"]).hostname or "").endswith(".invalid")
            timer = threading.Timer(self._region.spec.import_seconds, self._finish, [listed if is_reachable else []])
            timer.daemon = True
            timer.start()
        return Reply(200, "Import of boot resources started")

    def _check_offered(self, fields: Document) -> None:
        if fields["os"] != "ubuntu" or fields["release"] not in self._offered:
            raise invalid(os=f"OS {fields['os']} with release {fields['release']} has no available images for download")
        if not set(fields["arches"]) <= _ARCHITECTURES:
            raise invalid(arches=f"No available images to download for {fields['arches']}")

    def _list_selected(self) -> list[Document]:
        wanted = [
            {"type": "Synced", "name": f"ubuntu/{selection['release']}", "architecture": f"{architecture}/generic"}
            for selection in self._selections.rows
            for architecture in selection["arches"]
        ]
        return [(self._resources.where(**fields) or [self._resources.add(**fields)])[0] for fields in wanted]

    def _finish(self, imported: list[Document]) -> None:
        with self._region.lock:
            self._importing = False
            if imported:
                self._resources.rows = imported
                self._complete = {resource["id"] for resource in imported}
                self._region.releases = list(dict.fromkeys(row["name"].partition("/")[2] for row in imported))
