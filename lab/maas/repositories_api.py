"""Package repositories: Ubuntu's two archives, and those that an administrator adds."""

from typing import Any

from .documents import Document
from .messages import Request, invalid
from .site_records import Routes, Table, sent, sent_lists

_ARCHIVES = {
    "main_archive": "http://archive.ubuntu.com/ubuntu",
    "ports_archive": "http://ports.ubuntu.com/ubuntu-ports",
}
_LISTS = ("distributions", "components", "disabled_components")


class RepositoriesApi:
    def __init__(self) -> None:
        self._repositories = Table("PackageRepository")
        for name, url in _ARCHIVES.items():
            self._add({"name": name, "url": url})

    def routes(self) -> Routes:
        return {
            "package-repositories/": {
                ("GET", None): lambda request: self._repositories.rows,
                ("POST", None): self.create,
            },
            r"package-repositories/(\d+)/": {("PUT", None): self.update, ("DELETE", None): self.delete},
        }

    def create(self, request: Request) -> Any:
        if self._repositories.where(name=request.value("name")):
            raise invalid(name="Package repository with this Name already exists.")
        return self._add({"name": request.value("name"), **_fields(request, is_default=False)})

    def update(self, request: Request, repository_id: str) -> Any:
        repository = self._repositories.get(id=repository_id)
        repository.update(_fields(request, is_default=repository["name"] in _ARCHIVES))
        return repository

    def delete(self, request: Request, repository_id: str) -> Any:
        return self._repositories.delete(self._repositories.get(id=repository_id))

    def _add(self, fields: Document) -> Document:
        return self._repositories.add(**{"enabled": True, "key": "", **{name: [] for name in _LISTS}, **fields})


def _fields(request: Request, is_default: bool) -> Document:
    fields = sent(request, "url", "key") | sent_lists(request, *_LISTS)
    if "enabled" in request.form:
        fields["enabled"] = request.flag("enabled")
    if "url" in fields and not fields["url"].startswith(("http://", "https://", "ftp://", "ppa:")):
        raise invalid(url="Enter a valid repository URL or PPA location.")
    if is_default and fields.get("enabled") is False:
        raise invalid(__all__="Default repositories may not be disabled.")
    if is_default and fields.get("components"):
        raise invalid(components="This is a default Ubuntu repository. Please update 'disabled_components' instead.")
    return fields
