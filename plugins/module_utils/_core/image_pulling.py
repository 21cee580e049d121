"""Pull an image through the mirrors, under its own name. Docker by itself uses a mirror for Docker Hub only."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from .commands import Completed
from .deadline import Deadline
from .errors import FleetError
from .http import ONE_DOCUMENT, HttpClient
from .image_names import SITE, Image
from .stored import StoredDocument

Run = Callable[[Sequence[str], float], Completed]

VERSION = 1
SETTINGS = "/etc/gpufleet/mirrors.json"
_SECONDS_TO_ASK = 30
_ROUNDS = 2
"""Whoever is downloading from a cache that dies fails, though their front lives."""


@dataclass(frozen=True)
class Puller:
    root: Path
    run: Run
    mirrors: Sequence[str]
    registries: Sequence[str]

    @classmethod
    def of_this_host(cls, root: Path, run: Run) -> Puller:
        settings = StoredDocument(root / SETTINGS.lstrip("/"), VERSION).read()
        if not settings:
            raise FleetError("This host knows of no registry mirror. Put one in the group mirrors, and run site.yml.")
        return cls(root, run, settings["mirrors"], settings["registries"])

    def is_current(self, image: Image) -> bool:
        self._refuse_unless_mirrored(image)
        digest = image.digest or self._digest_on_the_mirror(image)
        known = self._docker("image", "inspect", '--format={{join .RepoDigests " "}}', "--", str(image))
        return known.status == 0 and f"@{digest}" in known.stdout

    def is_present(self, image: Image) -> bool:
        return self._docker("image", "inspect", "--format={{.Id}}", "--", str(image)).status == 0

    def pull(self, image: Image, deadline: Deadline) -> None:
        self._refuse_unless_mirrored(image)
        if image.digest and image.registry == SITE:
            raise FleetError(f"Docker cannot give a name to a digest. Use a tag, or {image.at(self.mirrors[0])}.")
        complaints = {}
        for mirror in [*self.mirrors] * _ROUNDS:
            pulled = self.run(["docker", "pull", "--quiet", "--", image.at(mirror)], deadline.remaining)
            if pulled.status == 0:
                self._name(image, mirror, deadline)
                return
            complaints[mirror] = pulled.complaint
        raise _from_no_mirror(complaints)

    def _refuse_unless_mirrored(self, image: Image) -> None:
        if image.registry not in self.registries:
            raise FleetError(f"{image.registry} is not mirrored. Add it to registry_mirror_upstreams.")

    def _name(self, image: Image, mirror: str, deadline: Deadline) -> None:
        if image.digest:
            # Docker has the layers now, and asks the registry for the manifest alone.
            self.run(["docker", "pull", "--quiet", "--", str(image)], deadline.remaining).checked()
        else:
            self._docker("tag", "--", image.at(mirror), str(image)).checked()

    def _digest_on_the_mirror(self, image: Image) -> str:
        complaints = {}
        for mirror in self.mirrors:
            authority = self.root / f"etc/docker/certs.d/{mirror}/ca.crt"
            client = HttpClient(f"https://{mirror}", ca_path=str(authority), limit=ONE_DOCUMENT)
            try:
                path = f"/v2/{image.on_mirror}/manifests/{image.reference}"
                reply = client.send("GET", path, {}, None, Deadline(_SECONDS_TO_ASK))
            except FleetError as error:
                complaints[mirror] = str(error)
                continue
            if reply.status == HTTPStatus.OK:
                return f"sha256:{hashlib.sha256(reply.text.encode()).hexdigest()}"
            complaints[mirror] = f"It answers {reply.status}. Warming the image on the mirror hosts says why."
        raise _from_no_mirror(complaints)

    def _docker(self, *arguments: str) -> Completed:
        return self.run(["docker", *arguments], _SECONDS_TO_ASK)


def try_the_mirrors(root: Path, run: Run, name: str, deadline: Deadline) -> bool:
    """Return whether the image has arrived. If not, the caller goes to its registry."""
    try:
        Puller.of_this_host(root, run).pull(Image.named(name), deadline)
    except FleetError:
        return False
    return True


def _from_no_mirror(complaints: dict[str, str]) -> FleetError:
    return FleetError("No mirror has it. " + " ".join(f"{mirror}: {said}" for mirror, said in complaints.items()))
