"""Run the playbooks with ansible-playbook, and keep what they print."""

import os
import subprocess
import sys
import time
from pathlib import Path

from lab import paths
from lab.errors import LabError
from rehearsal.bringup.site import Site

# The nodes run on the controller's own cores.
FORKS = 16
_SOME_HOSTS_FAILED = 2


class Player:
    def __init__(self, site: Site, logs: Path) -> None:
        self._site = site
        self._logs = logs
        self._count = 0

    def __call__(self, playbook: str, /, *arguments: str) -> str:
        self._count += 1
        log = self._logs / f"{self._count:02}-{playbook}.log"
        print(f"{log.stem:<12}", end="", flush=True)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
        home = self._site.cluster.directory / "ansible"
        program = Path(sys.executable).with_name("ansible-playbook")
        began = time.monotonic()
        with log.open("w") as output:
            status = subprocess.run(
                [program, "-i", self._site.inventory, f"--forks={FORKS}", f"{playbook}.yml", *arguments],
                cwd=paths.PROJECT,
                env={**inherited, "ANSIBLE_HOME": str(home), "LC_ALL": "C.UTF-8", "PYTHONUNBUFFERED": "1"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                check=False,
            ).returncode
        print(f"{time.monotonic() - began:6.0f} s", flush=True)
        if status not in (0, _SOME_HOSTS_FAILED):
            raise LabError(f"{playbook}.yml ended with status {status}. See {log}.")
        return log.read_text(errors="replace")
