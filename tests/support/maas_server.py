"""A host for MAAS: a real PostgreSQL of the test's own, and stand-ins for snap and systemctl."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.maas import API_KEY

PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIKF4IENRc0fnoKfmwcZDPIZSCbGG8rqHysBSozOr6ruZ operator"


class Postgres:
    def __init__(self, programs, directory):
        self.programs, self.directory = programs, directory
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def control(self, program, *arguments):
        """PostgreSQL refuses to run as root."""
        user = "postgres" if os.geteuid() == 0 else None
        argv = [self.programs / program, "-D", self.directory / "data", *arguments]
        subprocess.run(argv, user=user, cwd=self.directory, stdout=subprocess.DEVNULL, check=True, timeout=120)

    def sql(self, statement, database="postgres"):
        argv = [self.programs / "psql", "-XqtA", "-h", self.directory, "-p", str(self.port), "-U", "postgres", database]
        return subprocess.run(argv, input=statement, capture_output=True, text=True, check=True).stdout.strip()


@contextmanager
def private_postgres():
    """Like Debian's own cluster, it wants a password from whoever comes over TCP. It logs every statement."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("PostgreSQL is not installed. As root, `make test-all` installs it.")
    with tempfile.TemporaryDirectory(prefix="gpufleet-pg-") as directory:
        if os.geteuid() == 0:
            shutil.chown(directory, "postgres")
        server = Postgres(found[-1].parent, Path(directory))
        server.control("initdb", "-U", "postgres", "--no-sync", "--auth-local=trust", "--auth-host=scram-sha-256")
        options = f"-p {server.port} -k {directory} -h 127.0.0.1 -c fsync=off -c log_statement=all"
        server.control("pg_ctl", "start", "--wait", "-l", f"{directory}/log", "-o", options)
        try:
            yield server
        finally:
            server.control("pg_ctl", "stop", "--mode=immediate")


class MaasHost:
    def __init__(self, directory, postgres):
        self.postgres = postgres
        postgres.sql("DROP DATABASE IF EXISTS maasdb; DROP ROLE IF EXISTS maas;")
        self._file = directory / "host.json"
        fresh = {"version": None, "mode": "none", "running": False, "calls": []}
        self._file.write_text(json.dumps({**fresh, "units": {"systemd-timesyncd": "enabled"}, "api_key": API_KEY}))
        programs = directory / "bin"
        programs.mkdir()
        script = Path(__file__).with_name("maas_snap.py")
        bodies = {name: f'exec "{sys.executable}" -IS "{script}" {name} "$@"' for name in ("snap", "systemctl")}
        bodies["runuser"] = f'export PGUSER="$2" PGHOST="{postgres.directory}"; shift 3; exec "$@"'
        for name, body in bodies.items():
            (programs / name).write_text(f"#!/bin/sh\n{body}\n")
            (programs / name).chmod(0o755)
        path = os.pathsep.join(map(str, [programs, postgres.programs, os.environ["PATH"]]))
        self.environment = {"PATH": path, "MAAS_HOST_STATE": str(self._file)}

    @property
    def state(self):
        return json.loads(self._file.read_text())

    def set(self, **changes):
        self._file.write_text(json.dumps({**self.state, **changes}))
