"""MAAS's role and database in the PostgreSQL of this host."""

from __future__ import annotations

import base64
import hashlib
import hmac
import re
import secrets
from dataclasses import dataclass

from ..._core import commands
from ..._core.errors import FleetError

# A comment on the role, so it is written in the same transaction as the password, and goes when the role goes.
_UNFINISHED = "gpufleet.cluster has not finished setting MAAS up"
_SCRAM_ITERATIONS = 4096


@dataclass(frozen=True)
class Database:
    name: str
    user: str
    port: int

    def __post_init__(self) -> None:
        for option, value in (("database_name", self.name), ("database_user", self.user)):
            if not re.fullmatch(r"[a-z_][a-z0-9_]{0,62}", value) or value == "postgres":
                raise FleetError(f"{option} must be lower-case letters, digits and underscores, and not postgres.")

    def major_version(self) -> int:
        return int(self._query("SHOW server_version_num")) // 10000

    def is_unfinished(self) -> bool:
        comment = self._query(f"SELECT shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolname = '{self.user}'")
        return comment == _UNFINISHED

    def has_tables(self) -> bool:
        return self._exists() and bool(self._query("SELECT 1 FROM pg_stat_user_tables LIMIT 1", self.name))

    def prepare(self) -> str:
        """Return a new password for the role. Only MAAS needs it, and keeps it in its own configuration."""
        password = secrets.token_hex(24)
        verb = "ALTER" if self._query(f"SELECT 1 FROM pg_roles WHERE rolname = '{self.user}'") else "CREATE"
        self._query(
            f"""BEGIN; {verb} ROLE "{self.user}" LOGIN PASSWORD '{_scram_verifier(password)}';
            COMMENT ON ROLE "{self.user}" IS '{_UNFINISHED}'; COMMIT"""
        )
        if self._exists():
            self._query(f'ALTER DATABASE "{self.name}" OWNER TO "{self.user}"')
        else:
            self._query(f"""CREATE DATABASE "{self.name}" OWNER "{self.user}" ENCODING 'UTF8' TEMPLATE template0""")
        return password

    def mark_finished(self) -> None:
        self._query(f'COMMENT ON ROLE "{self.user}" IS NULL')

    def uri(self, password: str) -> str:
        return f"postgres://{self.user}:{password}@localhost:{self.port}/{self.name}"

    def _exists(self) -> bool:
        return bool(self._query(f"SELECT 1 FROM pg_database WHERE datname = '{self.name}'"))

    def _query(self, statements: str, database: str = "postgres") -> str:
        psql = ["psql", "--no-psqlrc", "--no-password", "--quiet", "--tuples-only", "--no-align"]
        target = ["--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse", f"--port={self.port}", f"--dbname={database}"]
        done = commands.run(["runuser", "-u", "postgres", "--", *psql, *target], 120, stdin=f"{statements};\n".encode())
        if done.status != 0:
            raise FleetError(
                f"PostgreSQL on port {self.port} failed: {done.complaint} See `pg_lsclusters`, and run this task with "
                "`become: true`."
            )
        return done.stdout.strip()


def _scram_verifier(password: str) -> str:
    """What PostgreSQL stores (RFC 5803). It may log statements, so the password itself is in none."""
    salt = secrets.token_bytes(16)
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, _SCRAM_ITERATIONS)
    stored_key = hashlib.sha256(hmac.digest(salted, b"Client Key", "sha256")).digest()
    server_key = hmac.digest(salted, b"Server Key", "sha256")
    salt_text, stored_text, server_text = (base64.b64encode(part).decode() for part in (salt, stored_key, server_key))
    return f"SCRAM-SHA-256${_SCRAM_ITERATIONS}:{salt_text}${stored_text}:{server_text}"
