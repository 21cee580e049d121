"""Fetch Debian from where this host does."""

from pathlib import Path

from lab.commands import call
from lab.topology import SUITE

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"

_SUITES = (SUITE, f"{SUITE}-updates", f"{SUITE}-security")
_NETWORK_OPTIONS = ("Acquire::http", "Acquire::https", "Acquire::Check-Date", "Acquire::Check-Valid-Until")


def write_sources(sources_list: Path) -> None:
    fields = "$(CODENAME) $(REPO_URI)"
    targets = call("apt-get", "indextargets", "--format", fields, "Created-By: Packages", "Origin: Debian")
    mirrors = {suite: uri for suite, uri in map(str.split, targets.splitlines()) if suite in _SUITES}
    if SUITE in mirrors:
        sources_list.write_text("".join(f"deb {uri} {suite} main\n" for suite, uri in mirrors.items()))
    else:
        keep_default = f"--setup-hook=download /etc/apt/sources.list '{sources_list}'"
        call("mmdebstrap", "--variant=extract", keep_default, SUITE, "/dev/null", timeout=600)


def network_options() -> str:
    """The host's proxies and the like, as lines of apt.conf."""
    return call("apt-config", "dump", "--no-empty", *_NETWORK_OPTIONS) + 'Acquire::Retries "3";\n'
