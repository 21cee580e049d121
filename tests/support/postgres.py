"""A real PostgreSQL of the test's own."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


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
        pytest.skip("PostgreSQL is not installed. As root, `make test` installs it.")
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


@contextmanager
def ledger_in_postgres():
    """Give the URL of an empty database."""
    with private_postgres() as server:
        server.sql("CREATE USER fleet PASSWORD 'ledger-hush'")
        server.sql("CREATE DATABASE fleet OWNER fleet")
        yield f"postgresql://fleet:ledger-hush@127.0.0.1:{server.port}/fleet"
