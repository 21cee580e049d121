"""Hand an image to a BMC's update service."""

from __future__ import annotations

import json
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from ..._core.errors import FleetError
from ..client import Answer
from ..documents import Json, dig, last_segment, link, text
from ..server import Server
from .checksums import CHUNK_BYTES
from .images import BIOS, BMC, Image

_APPLY_TIME = "@Redfish.OperationApplyTime"
# A Supermicro is told what an update is to keep: among it the BMC's address and accounts, and the serial in SMBIOS.
_SUPERMICRO_KEEPS = {
    BMC: {"BMC": {"PreserveCfg": True, "PreserveSdr": True, "PreserveSsl": True}},
    BIOS: {"BIOS": {"PreserveME": True, "PreserveNVRAM": True, "PreserveSMBIOS": True}},
}


class UpdateService:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._resource = server.follow(server.root, "UpdateService")
        self._simple_update = dig(self._resource, "Actions", "#UpdateService.SimpleUpdate") or {}
        self._apply_times = dig(self._simple_update, "@Redfish.OperationApplyTimeSupport", "SupportedValues") or []

    def check(self, image: Image, must_stage: bool) -> None:
        """Refuse what this BMC says that it cannot take."""
        if not self._resource or self._resource.get("ServiceEnabled") is False:
            raise FleetError("This BMC takes no firmware over Redfish. Check its settings and its licence.")
        if image.src:
            self._check_push(Path(image.src))
        else:
            self._check_url(image, must_stage)

    def send(self, image: Image, at_once: bool, timeout: float) -> str | None:
        """Return the id of its task. Told to apply a BIOS at once, an iDRAC would restart the server by itself."""
        apply_time = "Immediate" if at_once else "OnReset"
        if image.src:
            answer = self._push(Path(image.src), self._push_parameters(image, apply_time), timeout)
        else:
            body: Json = {"ImageURI": image.url, "TransferProtocol": _protocol(image)}
            if image.targets:
                body["Targets"] = image.targets
            if apply_time in self._apply_times:
                body[_APPLY_TIME] = apply_time
            answer = self._server.client.post(self._simple_update["target"], body)
        # The location may be a monitor, which is not named after its task.
        return text(answer.body, "Id") or (last_segment(answer.location) if answer.location else None)

    def _push_parameters(self, image: Image, apply_time: str) -> Json:
        server = self._server
        if server.manufacturer == "nvidia":
            # A DGX offers no apply time. It keeps what it has flashed inactive until the next power cycle.
            return {"Targets": image.targets} if image.targets else {}
        parameters: Json = {"Targets": image.targets, _APPLY_TIME: apply_time}
        if server.manufacturer == "supermicro" and image.component in _SUPERMICRO_KEEPS:
            own = link(server.manager) if image.component == BMC else link(server.system, "Bios")
            parameters["Targets"] = image.targets or ([own] if own else [])
            parameters["Oem"] = {"Supermicro": _SUPERMICRO_KEEPS[image.component]}
        return parameters

    def _check_push(self, path: Path) -> None:
        if not self._resource.get("MultipartHttpPushUri"):
            raise FleetError("This BMC takes no multipart upload. Give the image a url in place of its src.")
        size, most = path.stat().st_size, self._resource.get("MaxImageSizeBytes")
        if most and size > most:
            raise FleetError(f"{path} has {size} bytes, and this BMC takes {most}. Check that it is for this model.")

    def _check_url(self, image: Image, must_stage: bool) -> None:
        if not self._simple_update.get("target"):
            raise FleetError("This BMC fetches no image by URL. Give the image a src in place of its url.")
        offered = self._server.allowed_values(self._simple_update, "TransferProtocol")
        if offered and _protocol(image) not in offered:
            raise FleetError(f"This BMC fetches over {', '.join(offered)}, not {_protocol(image)}. Change the url.")
        if must_stage and "OnReset" not in self._apply_times:
            raise FleetError(
                f"This BMC cannot be told to keep {image.place} for the next boot, and might restart the running "
                "server. Give the image a src in place of its url."
            )

    def _push(self, path: Path, parameters: Json, timeout: float) -> Answer:
        boundary, filename = secrets.token_hex(16), re.sub(r"[^A-Za-z0-9._+-]", "_", path.name)
        head = (
            f'--{boundary}\r\nContent-Disposition: form-data; name="UpdateParameters"\r\n'
            f"Content-Type: application/json\r\n\r\n{json.dumps(parameters)}\r\n"
            f'--{boundary}\r\nContent-Disposition: form-data; name="UpdateFile"; filename="{filename}"\r\n'
            "Content-Type: application/octet-stream\r\n\r\n"
        ).encode()
        tail = f"\r\n--{boundary}--\r\n".encode()

        def chunks() -> Iterator[bytes]:
            yield head
            with path.open("rb") as stream:
                yield from iter(lambda: stream.read(CHUNK_BYTES), b"")
            yield tail

        uri, size = self._resource["MultipartHttpPushUri"], len(head) + path.stat().st_size + len(tail)
        return self._server.client.upload(uri, f"multipart/form-data; boundary={boundary}", size, chunks(), timeout)


def _protocol(image: Image) -> str:
    return urlsplit(str(image.url)).scheme.upper()
