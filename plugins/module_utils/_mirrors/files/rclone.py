"""rclone, with its accounts in the environment and so on no command line. Nothing here deletes."""

from __future__ import annotations

import json
import os
import re
import socket
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ..._core import commands
from ..._core.commands import Completed
from ..._core.deadline import Deadline
from ..._core.errors import FleetError, redact
from ..._core.saved_text import SavedText
from ..._core.sizes import SizeLimit
from ..._core.stored import StoredDocument
from .places import Account

_DIRECTORY_NOT_FOUND = 3
_SECONDS_TO_REACH = 3
_SECONDS_FOR_AN_ELECTION, _SECONDS_BETWEEN_WRITES = 120, 1
_USUAL = ("--retries=1", "--low-level-retries=4", "--contimeout=10s", "--timeout=30m", "--use-server-modtime")
_FOR_A_DOCUMENT = "--timeout=30s"
_NOISE = re.compile(r"\d{4}/\d\d/\d\d \d\d:\d\d:\d\d (?:ERROR : |NOTICE: )?|,? request id: .*|^<\d>(?:ERROR : )?")
_CAUSES = {
    "SlowDown|TooManyRequests": "The service asks us to slow down",
    "SignatureDoesNotMatch|InvalidAccessKeyId|ExpiredToken": "The access key or the secret key is wrong",
    "AccessDenied|Forbidden": "The account may not do that",
    "NoSuchBucket": "There is no such bucket",
    "no space left on device|disk quota exceeded": "The disk is full",
}
_LONGEST_QUOTE = 300
_CHECKSUMS = SizeLimit(commands.MOST_OF_A_LISTING, "Check that it is the list of checksums.")


class RcloneError(FleetError):
    @property
    def is_silence(self) -> bool:
        """As against a refusal."""
        return re.search(r"send request failed|status code: 5\d\d", str(self)) is not None


class Stamp(NamedTuple):
    size: int
    changed_at: str

    @property
    def unix_time(self) -> float:
        return datetime.strptime(re.sub(r"\.\d+", "", self.changed_at), "%Y-%m-%dT%H:%M:%S%z").timestamp()


@dataclass(frozen=True)
class Rclone:
    """A place is a directory, or `ACCOUNT:bucket/prefix`."""

    accounts: Mapping[str, Account]
    deadline: Deadline
    pass_fds: Sequence[int] = ()
    """A lock that is to be held for as long as rclone lives, even if we do not."""

    def reaches(self, account: str) -> bool:
        """Whether one of the mirror's hosts accepts a connection."""
        endpoint = urlsplit(self.accounts[account].endpoint)
        try:
            socket.create_connection((endpoint.hostname, endpoint.port or 80), _SECONDS_TO_REACH).close()
        except OSError:
            return False
        return True

    def listing(self, place: str) -> dict[str, Stamp]:
        listed = self._checked(
            self._run("lsjson", "--recursive", "--files-only", "--no-mimetype", "--fast-list", place)
        )
        return {each["Path"]: Stamp(each["Size"], each["ModTime"]) for each in json.loads(listed.stdout)}

    def knock(self, place: str) -> None:
        """Fail soon, and with the cause, if the place cannot be used."""
        self._checked(self._run("lsf", "--max-depth=1", "--dirs-only", place))

    def make_bucket(self, place: str) -> None:
        self._checked(self._run("mkdir", "--s3-no-check-bucket=false", place))

    def copy(self, source: str, target: str, paths: Collection[str], *options: str) -> None:
        """A path that the source lacks is no error."""
        with _listed(paths) as names:
            blindly = ["--no-traverse", "--no-check-dest", "--ignore-checksum"]
            if target.partition(":")[0] in self.accounts:
                # Otherwise rclone removes an object that it has just overwritten with something that differs.
                blindly.append("--ignore-size")
            self._checked(self._run("copy", names, *blindly, *options, source, target))

    def equal(self, source: str, target: str, paths: Collection[str], by_bytes: bool) -> set[str]:
        """Those of the paths that were seen to be the same on both sides."""
        with _listed(paths) as names, tempfile.NamedTemporaryFile("r", encoding="utf-8") as matches:
            method = "--download" if by_bytes else "--size-only"
            self._run("check", names, "--one-way", method, f"--match={matches.name}", source, target)
            return set(matches.read().split("\n")) & set(paths)

    def text(self, place: str) -> str:
        directory, _, name = place.rpartition("/")
        with tempfile.TemporaryDirectory() as here:
            self.copy(directory, here, [name], _FOR_A_DOCUMENT)
            return _CHECKSUMS.joined(SavedText(Path(here, name)).blocks(), place)

    def read(self, place: str, version: int) -> dict[str, Any]:
        """Empty if there is no such document."""
        directory, _, name = place.rpartition("/")
        with tempfile.TemporaryDirectory() as here:
            self.copy(directory, here, [name], _FOR_A_DOCUMENT)
            try:
                return StoredDocument(Path(here, name), version).read()
            except FleetError as error:
                raise FleetError(str(error).replace(str(Path(here, name)), place)) from None

    def write(self, place: str, version: int, content: dict[str, Any]) -> None:
        """When a host has gone or come back, the mirror answers 500 until it has a leader."""
        directory, _, name = place.rpartition("/")
        election = Deadline(min(_SECONDS_FOR_AN_ELECTION, self.deadline.remaining))
        with tempfile.TemporaryDirectory() as here:
            StoredDocument(Path(here, name), version).write(content, indent=None)
            while True:
                try:
                    return self.copy(here, directory, [name], _FOR_A_DOCUMENT)
                except RcloneError as error:
                    if "status code: 500" not in str(error) or election.expired:
                        raise
                election.pause(_SECONDS_BETWEEN_WRITES)

    def _run(self, verb: str, *arguments: str) -> Completed:
        argv = ["rclone", verb, *_USUAL, *arguments]
        return commands.run(
            argv, self.deadline.remaining, self._environment(), self.pass_fds, most_bytes=commands.MOST_OF_A_LISTING
        )

    def _checked(self, completed: Completed) -> Completed:
        if completed.status == 0:
            return completed
        said = redact(completed.stderr, (account.secret_key for account in self.accounts.values()))
        lines = [line for line in (_NOISE.sub("", line).strip() for line in said.splitlines()) if line]
        if completed.status == _DIRECTORY_NOT_FOUND:
            raise RcloneError("There is no such bucket.")
        for pattern, cause in _CAUSES.items():
            if found := re.search(pattern, said):
                raise RcloneError(f"{cause} ({found[0]}).")
        raise RcloneError(f"{' '.join(lines[:2])[:_LONGEST_QUOTE].rstrip('.') or completed.failure}.")

    def _environment(self) -> dict[str, str]:
        # rclone 1.60 refuses to start with AWS_CA_BUNDLE.
        environment = {"RCLONE_CONFIG": os.devnull, "AWS_CA_BUNDLE": "", "AWS_EC2_METADATA_DISABLED": "true"}
        environment |= {"RCLONE_S3_NO_CHECK_BUCKET": "true", "TZ": "UTC"}
        for name, account in self.accounts.items():
            settings = {
                "TYPE": "s3",
                "PROVIDER": "Other",
                "ENDPOINT": account.endpoint,
                "REGION": account.region,
                "ACCESS_KEY_ID": account.access_key,
                "SECRET_ACCESS_KEY": account.secret_key,
            }
            environment |= {f"RCLONE_CONFIG_{name.upper()}_{key}": value for key, value in settings.items()}
        return environment


@contextmanager
def _listed(paths: Collection[str]) -> Iterator[str]:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(f"{path}\n" for path in paths)
        file.flush()
        yield f"--files-from-raw={file.name}"
