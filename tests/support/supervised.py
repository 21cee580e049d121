"""The program `gpufleet supervise`, with its real agents, and a shell in place of ssh."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from tests.support import pretend_training
from tests.support.waiting import is_running, wait_until

SSH = """\
#!/bin/sh
[ "$1" != -G ] || exec echo hostname 127.0.0.1
shift $(($# - 2))
[ "$1" != down ] || { echo "No route to host" >&2; exit 255; }
! rm "turn-away-$1" 2>/dev/null || { echo "Connection closed by 127.0.0.1 port 22" >&2; exit 255; }
echo $$ >"agent-$1"
export HOST="$1" SSH_HOST="$1"
echo "Welcome to $1"
eval "exec $2"
"""
# As torchrun does, it gives its rank a session of its own.
TRAINER = ["sh", "-c", f'RANK=$NODE_RANK setsid -w {sys.executable} {pretend_training.__file__} "$@"', "sh"]


class Supervised:
    def __init__(self, directory, program):
        self.directory, self.run_directory = directory, directory / "gpufleet-runs/run"
        self.env = {**os.environ, "TMPDIR": str(directory)}
        (directory / "gpufleet").write_bytes(program)
        self.add_script("ssh", SSH)

    def add_script(self, name, text):
        path = self.directory / name
        path.write_text(text)
        path.chmod(0o755)
        return path

    def argv(self, plans, options, command=TRAINER):
        (self.directory / "plan.json").write_text(json.dumps(plans))
        shared = ["--name=run", "--nodes=2", "--checkpoint-dir=ckpt"]
        return [sys.executable, "gpufleet", "supervise", *shared, *options, "--", *command]

    def start(self, plans, *options, hosts="a,b,c", command=TRAINER, **others):
        argv = self.argv(plans, [f"--hosts={hosts}", "--ssh=./ssh", *options], command)
        with (self.directory / "output").open("w") as output:
            return subprocess.Popen(
                argv, cwd=self.directory, env=self.env, **{"stdout": output, "stderr": output, **others}
            )

    def run(self, plans, *options, **others):
        with self.start(plans, *options, **others) as process:
            try:
                return process.wait(180)
            finally:
                process.terminate()
                print(self.output)

    def submit(self, slurm, plans, command, *options, variables="", sbatch=()):
        (self.directory / "output").touch()
        argv = shlex.join(self.argv(plans, ["--no-test", *options], command))
        where = [f"--chdir={self.directory}", f"--output={self.directory}/output", "--open-mode=append"]
        script = f"{variables} TMPDIR={self.directory} PATH={slurm.bin_dir}:$PATH exec {argv}"
        return slurm.submit(script, "--nodes=2", "--nodelist=n1,n2", "--requeue", *where, *sbatch)

    def wait_for_end(self, slurm, number):
        ends = ("COMPLETED", "FAILED", "CANCELLED")
        wait_until(lambda: slurm.job(number) in ends, "the job to end", timeout=300, interval=1)

    @property
    def output(self):
        return (self.directory / "output").read_text()

    @property
    def record(self):
        return json.loads((self.run_directory / "run.json").read_text())

    @property
    def teams(self):
        return ["".join(attempt["hosts"]) for attempt in self.record["attempts"]]

    @property
    def metrics(self):
        path = self.run_directory / "metrics.prom"
        lines = path.read_text().splitlines() if path.exists() else []
        return {
            line.split("{")[0].removeprefix("gpufleet_job_"): float(line.split()[1]) for line in lines if line[0] != "#"
        }

    def signal_agent(self, host, number):
        os.kill(int((self.directory / f"agent-{host}").read_text()), number)

    def wait_for(self, text):
        wait_until(lambda: text in self.output, text)

    def wait_until_nothing_is_left(self):
        def is_left(process):
            try:
                return (process / "cwd").readlink() == self.directory and is_running(process.name)
            except OSError:
                return False

        wait_until(lambda: not any(map(is_left, Path("/proc").glob("[0-9]*"))), "the job's processes to end")
        assert list(self.directory.glob("gpufleet-job-*")) == []
