"""The MAAS snap and its own commands. Secrets go to their prompts, never on their command lines."""

from __future__ import annotations

from collections.abc import Sequence

from ..._core import commands
from ..._core.errors import FleetError, redact

_MAAS = ("snap", "run", "maas")
_SECONDS = 300
_LONG_SECONDS = 1800


def installed_version() -> str | None:
    """Such as 3.7.1-17921-g.4f0e3b1."""
    if not commands.find_program("snap"):
        return None
    done = commands.run(["snap", "list", "maas"], _SECONDS)
    if "no matching snaps" in done.stderr:
        return None
    return done.checked().stdout.splitlines()[1].split()[1]


def install(version: str, proxy: str | None, files: Sequence[str]) -> None:
    commands.run(["snap", "wait", "system", "seed.loaded"], _SECONDS).checked()
    # snapd goes on with the install of a run that was killed, and refuses a second beside it.
    commands.run(["snap", "watch", "--last=install?"], _LONG_SECONDS)
    if proxy:
        commands.run(["snap", "set", "system", f"proxy.http={proxy}", f"proxy.https={proxy}"], _SECONDS).checked()
    for file in sorted(files, key=lambda file: not file.endswith(".assert")):
        commands.run(["snap", "ack" if file.endswith(".assert") else "install", file], _LONG_SECONDS).checked()
    if not files:
        done = commands.run(["snap", "install", "maas", f"--channel={version}/stable"], _LONG_SECONDS)
        if done.status != 0:
            raise FleetError(f"{done.failure} Without a way to the snap store, set maas_snap_proxy or maas_snap_files.")
    if installed_version() is None:
        raise FleetError("The snap maas is still not installed. Check that maas_snap_files has its .snap file.")


def configuration() -> dict[str, str]:
    """`mode` is `none` until `maas init` has ended."""
    lines = commands.run([*_MAAS, "config", "--parsable"], _SECONDS).checked().stdout.splitlines()
    settings = {name: value for name, _, value in (line.partition("=") for line in lines)}
    if "mode" not in settings:
        raise FleetError("`maas config --parsable` does not say whether MAAS is initialised. Run it to see why.")
    return settings


def initialise(url: str, database_uri: str, password: str) -> None:
    _answer(["init", "region+rack", "--maas-url", url], [database_uri], password, _LONG_SECONDS)


def finish_initialising() -> None:
    """`maas init` migrates only an empty database, so it would pass over one that was left halfway."""
    commands.run([*_MAAS, "migrate"], _LONG_SECONDS).checked()
    commands.run(["snap", "restart", "maas"], _SECONDS).checked()


def api_keys(username: str) -> list[str] | None:
    """None if there is no such user."""
    done = commands.run([*_MAAS, "apikey", f"--username={username}"], _SECONDS)
    if done.status != 0 and "User does not exist" in done.complaint:
        return None
    return done.checked().stdout.split()


def create_admin(username: str, email: str, password: str) -> None:
    # The password, the password again, and no SSH keys to import.
    _answer(["createadmin", f"--username={username}", f"--email={email}"], [password, password, ""], password, _SECONDS)


def generate_api_key(username: str) -> None:
    commands.run([*_MAAS, "apikey", f"--username={username}", "--generate"], _SECONDS).checked()


def _answer(arguments: list[str], answers: list[str], secret: str, timeout: float) -> None:
    done = commands.run([*_MAAS, *arguments], timeout, stdin="".join(f"{line}\n" for line in answers).encode())
    if done.status != 0:
        raise FleetError(f"{redact(done.failure, [secret])} Mend that and run again: it goes on from here.")
