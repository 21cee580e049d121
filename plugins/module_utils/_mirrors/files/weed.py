"""SeaweedFS's shell, its filer and its master."""

from __future__ import annotations

import json
import re
import tempfile
from typing import Any

from ..._core import commands
from ..._core.deadline import Deadline, comes_true
from ..._core.errors import FleetError, redact
from ..._core.http import HttpClient, NoAnswerError
from .places import MirrorSettings

SECONDS_TO_START = 180
SECONDS_BETWEEN_TRIES = 2
_SECONDS_TO_ASK = 10
_ERROR = re.compile(r"^(?:error: |unknown command|flag provided but not)(.*)", re.MULTILINE | re.DOTALL)


def tell_shell(mirror: MirrorSettings, command: str, deadline: Deadline) -> None:
    """On its input, since a command may hold a key."""
    argv = [mirror.weed, "-logtostderr", "shell", f"-master={','.join(mirror.masters)}", f"-filer={mirror.filer}"]
    # It keeps a history of its commands in the temporary directory, for all to read.
    with tempfile.TemporaryDirectory() as private:
        answer = commands.run(argv, deadline.remaining, {"TMPDIR": private}, stdin=f"{command}\n".encode())
    # It exits with 0 whatever becomes of a command.
    if found := _ERROR.search(answer.checked().stderr):
        said = redact(found[1], (bucket.account.secret_key for bucket in mirror.buckets))
        raise FleetError(f"{' '.join(said.split('status code')[0].split()).rstrip('.')}.")


def wait_for_own_filer(mirror: MirrorSettings, deadline: Deadline) -> None:
    """That the front answers does not tell, since it goes through any host's."""
    if not comes_true(lambda: _filer_serves(mirror), min(SECONDS_TO_START, deadline.remaining), SECONDS_BETWEEN_TRIES):
        raise FleetError(
            f"The mirror serves, but not this host's filer at {mirror.filer}. See `journalctl -u 'gpufleet-files-*'`."
        )


def _filer_serves(mirror: MirrorSettings) -> bool:
    try:
        answer = HttpClient(f"http://{mirror.filer}").send("GET", "/healthz", {}, None, Deadline(_SECONDS_TO_ASK))
    except NoAnswerError:
        return False
    return answer.status == 200


def leads(mirror: MirrorSettings) -> bool:
    return bool(mirror.own_master and _ask(mirror.own_master, "/cluster/status").get("IsLeader"))


def is_full(mirror: MirrorSettings, bucket: str) -> bool:
    """A read or a write only times out then."""
    topologies = (_ask(master, "/dir/status").get("Topology") for master in mirror.masters)
    topology = next(filter(None, topologies), None)
    if not topology or not topology.get("Max"):
        return False
    has_room = any(each["collection"] == bucket and each["writables"] for each in topology["Layouts"] or [])
    # A new volume needs a place on two hosts, if there are several.
    return not has_room and topology["Free"] < min(2, len(mirror.masters))


def _ask(master: str, path: str) -> dict[str, Any]:
    try:
        return dict(
            json.loads(HttpClient(f"http://{master}").send("GET", path, {}, None, Deadline(_SECONDS_TO_ASK)).text)
        )
    except (NoAnswerError, ValueError):
        return {}
