"""Make the mirror's buckets, and tie each cache to its upstream. None is ever removed."""

from __future__ import annotations

import hashlib
import hmac
import json
from dataclasses import asdict, dataclass

from ..._core.deadline import Deadline
from ..._core.errors import FleetError
from .places import OWN_BUCKET, Bucket, MirrorSettings
from .rclone import Rclone, RcloneError
from .weed import SECONDS_BETWEEN_TRIES, SECONDS_TO_START, tell_shell, wait_for_own_filer

_VERSION = 1
_BOOK = f"mirror:{OWN_BUCKET}/buckets.json"


def rclone_for(mirror: MirrorSettings, deadline: Deadline, bucket: Bucket | None = None) -> Rclone:
    """Its accounts are `mirror` and, for a bucket, `upstream`."""
    return Rclone({"mirror": mirror.admin, **({"upstream": bucket.account} if bucket else {})}, deadline)


def _knock_upstream(rclone: Rclone, bucket: Bucket) -> None:
    try:
        rclone.knock(f"upstream:{bucket.upstream}")
    except RcloneError as error:
        raise RcloneError(f"{bucket.origin} cannot be listed. {error}") from None


def refuse_unless_made(rclone: Rclone, bucket: Bucket) -> None:
    """The host has its settings before they are tried, and keeps them if they are refused."""
    entry = _read_book(rclone).get(bucket.name)
    if entry is None:
        raise FleetError(f"The bucket {bucket.name} has not been made yet. Run site.yml.")
    _refuse_another_purpose(bucket, entry)


@dataclass(frozen=True)
class Buckets:
    mirror: MirrorSettings
    deadline: Deadline

    def converge(self, only_looks: bool) -> list[str]:
        """Return the names of those that were not as they should be."""
        rclone = rclone_for(self.mirror, self.deadline)
        book = self._read_once_it_answers(rclone, only_looks)
        wait_for_own_filer(self.mirror, self.deadline)
        due = [bucket for bucket in self.mirror.buckets if book.get(bucket.name) != self._entry(bucket)]
        for bucket in due:
            _refuse_another_purpose(bucket, book.get(bucket.name))
            _knock_upstream(rclone_for(self.mirror, self.deadline, bucket), bucket)
            if not only_looks:
                self._set_up(rclone, bucket, is_new=bucket.name not in book)
                book[bucket.name] = self._entry(bucket)
                rclone.write(_BOOK, _VERSION, {"buckets": book})
        return [bucket.name for bucket in due]

    def _read_once_it_answers(self, rclone: Rclone, only_looks: bool) -> dict[str, dict[str, str]]:
        patience = Deadline(min(SECONDS_TO_START, self.deadline.remaining))
        while True:
            try:
                if not only_looks:
                    rclone.make_bucket(f"mirror:{OWN_BUCKET}")
                return _read_book(rclone)
            except RcloneError as error:
                if patience.expired:
                    raise FleetError(
                        f"The mirror does not serve at {self.mirror.admin.endpoint}. {error} More than half of its "
                        "first three hosts must run. See `journalctl -u 'gpufleet-files-*'`."
                    ) from None
            patience.pause(SECONDS_BETWEEN_TRIES)

    def _set_up(self, rclone: Rclone, bucket: Bucket, is_new: bool) -> None:
        if bucket.write_back:
            rclone.make_bucket(f"mirror:{bucket.name}")
            return
        account, remote = bucket.account, f"up{hashlib.sha256(bucket.name.encode()).hexdigest()[:16]}"
        login = f"-s3.access_key={account.access_key} -s3.secret_key={account.secret_key}"
        service = f"-type=s3 -s3.endpoint={account.endpoint} -s3.region={account.region} -s3.support_tagging=false"
        tell_shell(self.mirror, f"remote.configure -name={remote} {service} {login}", self.deadline)
        if is_new:
            # A run that was killed has left names behind.
            mount = f"remote.mount -nonempty -dir=/buckets/{bucket.name} -remote={remote}/{bucket.upstream}"
            tell_shell(self.mirror, mount, self.deadline)

    def _entry(self, bucket: Bucket) -> dict[str, str]:
        account = json.dumps(asdict(bucket.account), sort_keys=True).encode()
        fingerprint = hmac.new(self.mirror.admin.secret_key.encode(), account, hashlib.sha256).hexdigest()
        return {"purpose": _purpose_of(bucket), "account": fingerprint}


def _read_book(rclone: Rclone) -> dict[str, dict[str, str]]:
    return dict(rclone.read(_BOOK, _VERSION).get("buckets", {}))


def _purpose_of(bucket: Bucket) -> str:
    use = "written back to" if bucket.write_back else "a cache of"
    return f"{use} {bucket.origin}"


def _refuse_another_purpose(bucket: Bucket, entry: dict[str, str] | None) -> None:
    if entry and entry["purpose"] != _purpose_of(bucket):
        raise FleetError(
            f"The bucket {bucket.name} is {entry['purpose']}, and cannot become {_purpose_of(bucket)}. "
            "Give the new one another name."
        )
