"""Bring up the lab's cluster with site.yml, with two faults for it to catch."""

import contextlib
import os
import subprocess
import sys

from lab import control, lifecycle, paths, verdict
from lab.faults import DESCRIPTIONS

_GRACE_SECONDS = 3
_SITE = ("ansible-playbook", "-i", "inventories/lab", "site.yml")
_RUN_SITE = f"lab/ctl run {' '.join(_SITE)}"
_TRY_NEXT = f"""\
  lab/ctl status
  lab/ctl ssh gpu001 nvidia-smi
  lab/ctl clear dead-bmc gpu003 && lab/ctl clear missing-gpu gpu004
  {_RUN_SITE}
  lab/ctl plant fabric-port-down gpu002
  {_RUN_SITE} --limit gpu002
  lab/ctl down"""


def demo(*, keep: bool) -> int:
    with lifecycle.started(preinstalled=False, keep=keep):
        print("The lab is up: five servers, powered off and without an operating system.")
        for node, fault in verdict.PLANTED.items():
            control.ask("plant", fault.value, node)
            print(f"Planted in {node}: {DESCRIPTIONS[fault]}.")
        print(f"\n$ {_RUN_SITE}", flush=True)
        surprises = verdict.surprises(*_run_site())
    if surprises:
        print("\nThe demo failed:", *surprises, sep="\n  ")
    else:
        print(f"\nThe demo passed: site.yml caught {' and '.join(verdict.PLANTED)}, and the other servers are ready.")
    print("The lab is still running. Try:" if keep else "The lab is stopped. Keep it with `make demo KEEP=1`, and try:")
    print(_TRY_NEXT)
    return 1 if surprises else 0


def _run_site() -> tuple[str, int]:
    colour = {"ANSIBLE_FORCE_COLOR": "1"} if sys.stdout.isatty() and "NO_COLOR" not in os.environ else {}
    site = subprocess.Popen(
        [paths.SOURCE / "ctl", "run", *_SITE],
        cwd=paths.PROJECT,
        env={**os.environ, **colour, "GPUFLEET_LAB_DIR": str(paths.RUN), "PYTHONUNBUFFERED": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    lines = []
    try:
        for line in site.stdout or ():
            print(line, end="", flush=True)
            lines.append(line)
        return "".join(lines), site.wait()
    finally:
        site.terminate()
        # Whatever ignores this ends with the lab.
        with contextlib.suppress(subprocess.TimeoutExpired):
            site.wait(_GRACE_SECONDS)
