"""What `health.yml` costs the controller against plain SSH, how that grows, and how much hosts that hang delay it."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from benchmarks.costs import Cost, ansible_program, least, measure
from benchmarks.figures import Figure, Targets, growth, in_proportion
from lab.light import access
from lab.light.cluster import PROFILES, Cluster, running
from plugins.plugin_utils._zipapp import build_program

VERDICT_FILE = "/run/gpufleet/verdict.json"
WIDTH = 64
ROUNDS = 2
SHARE_HANGING = 0.05
DEADLINE_SECONDS = 20
_MEMORY_INTERVAL = 0.5


def run(count: int) -> list[Figure]:
    sizes = in_proportion(count)
    with _fleet(count) as (cluster, size):
        hanging = cluster.names[-max(1, round(count * SHARE_HANGING)) :]
        rounds = [(_fetch_with_xargs(cluster), _sweep(cluster, []), _sweep(cluster, hanging)) for _ in range(ROUNDS)]
    plains, sweeps, delays = zip(*rounds, strict=True)
    plain, sweep, delayed = map(least, (plains, sweeps, delays))
    with _fleet(sizes[1]) as (cluster, _):
        large = _sweep(cluster, [])

    return [
        Figure(
            f"Controller CPU of health.yml over {count} hosts",
            sweep.of_cpu,
            "that of xargs ssh",
            plain.of_cpu,
            "s",
            Targets(most_ratio=1.3),
            "User and system time in the whole process tree, with Ansible's start and the reports. "
            f"Both fetch {size} bytes from each host, {WIDTH} wide, with curve25519. "
            f"Each side counts with the better of its {ROUNDS} rounds, which took turns: "
            f"{_listed(cost.cpu for cost in sweeps)} against {_listed(cost.cpu for cost in plains)}.",
        ),
        Figure(
            f"The sweep when {len(hanging)} of {count} hosts hang",
            delayed.on_the_clock,
            "the time when none does",
            sweep.on_the_clock,
            "s",
            Targets(most_amount=round(sweep.wall + DEADLINE_SECONDS, 1)),
            f"They may delay it by one deadline, of {DEADLINE_SECONDS} s. They are the last in the inventory. "
            f"Half hang before the banner, and half after the login. The better of {ROUNDS} rounds: "
            f"{_listed(cost.wall for cost in delays)} against {_listed(cost.wall for cost in sweeps)}.",
        ),
        growth(
            "Controller CPU of the sweep",
            large.of_cpu,
            sweep.of_cpu,
            sizes,
            "s",
            f"One round. With the nodes on the same cores, it takes {large.wall:.0f} s against {sweep.wall:.0f}.",
        ),
    ]


@contextmanager
def _fleet(count: int) -> Iterator[tuple[Cluster, int]]:
    """With the size of the verdict that each node has published."""
    with tempfile.TemporaryDirectory() as directory, running(Path(directory), count) as cluster:
        size = _publish_everywhere(cluster)
        # Once for Python's bytecode cache.
        _measure(_playbook(cluster, "--limit", cluster.names[0]), cluster)
        yield cluster, size


def _publish_everywhere(cluster: Cluster) -> int:
    """One node publishes a real verdict, and the others get it under their own name. Return its size."""
    first = cluster.node(cluster.names[0])
    settings = json.dumps({"profile": PROFILES[cluster.fabric]})
    first.write("/usr/local/bin/gpufleet", build_program(), mode=0o755)
    first.write("/etc/gpufleet/health.json", settings)
    first.run("gpufleet", "check", "--publish", "--valid-for", "3600").check_returncode()
    text, boot_id = first.read(VERDICT_FILE), first.read("/proc/sys/kernel/random/boot_id").strip()
    for node in map(cluster.node, cluster.names[1:]):
        node.write("/usr/local/bin/gpufleet", "", mode=0o755)
        node.write("/etc/gpufleet/health.json", settings)
        own = text.replace(boot_id, node.read("/proc/sys/kernel/random/boot_id").strip())
        node.write(VERDICT_FILE, own.replace(first.name, node.name))
    return len(text)


def _fetch_with_xargs(cluster: Cluster) -> Cost:
    ssh = ["ssh", "-l", access.USER, "-p", str(cluster.port), "-i", str(cluster.key), "-oBatchMode=yes"]
    ssh += [f"-oUserKnownHostsFile={cluster.known_hosts}", "-oStrictHostKeyChecking=yes"]
    addresses = "\n".join(map(cluster.address, cluster.names))
    return _measure(["xargs", f"-P{WIDTH}", "-I{}", *ssh, "{}", "cat", VERDICT_FILE], cluster, addresses)


def _sweep(cluster: Cluster, hanging: list[str]) -> Cost:
    # Clearing a fault would reboot the node, and so take its verdict away.
    switches = list(zip(map(cluster.node, hanging), cycle([access.SESSION_HANGS, access.SSH_HANGS])))
    for node, switch in switches:
        node.write(switch, "")
    cost = _measure(_playbook(cluster), cluster)
    for node, switch in switches:
        node.remove(switch)
    counts = json.loads((cluster.directory / "state/reports/health.json").read_text())["counts"]
    if (counts["healthy"], counts["unknown"]) != (cluster.count - len(hanging), len(hanging)):
        raise RuntimeError(f"The sweep was to find {len(hanging)} hosts unknown and the others healthy, not {counts}.")
    return cost


def _listed(seconds: Iterable[float]) -> str:
    return " and ".join(f"{each:.1f} s" for each in seconds)


def _playbook(cluster: Cluster, *arguments: str) -> list[str]:
    program = ansible_program("ansible-playbook")
    return [program, "-i", str(cluster.inventory), *arguments, "health.yml"]


def _measure(argv: list[str], cluster: Cluster, stdin: str = "") -> Cost:
    """The nodes' own time is not in it: their listener is a child that has not ended."""
    return measure(argv, cluster.directory, stdin, _MEMORY_INTERVAL)
