"""The command line."""

import argparse
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import DAY, HOUR, MINUTE
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.settings import PREFIX, Settings, read_settings
from rehearsal.year.assumptions import Assumptions, Job
from tests.support.repair_world.world import ALL_ON

_LARGEST_FLEET = 5000


@dataclass(frozen=True)
class Wishes:
    assumptions: Assumptions
    seeds: range


def read_wishes(words: Sequence[str]) -> Wishes:
    parser = _parser()
    given = parser.parse_args(words)
    try:
        assumptions = Assumptions(
            size=given.size,
            spares=_spares(given.spares, given.size),
            rack_size=given.rack_size,
            duration=given.days * DAY,
            failure_rate=given.failure_rate,
            mishaps=given.mishaps,
            repair=given.repair_days * DAY,
            response=given.response_hours * HOUR,
            job=Job(
                checkpoint_interval=given.checkpoint_minutes * MINUTE,
                start=given.start_minutes * MINUTE,
                max_restarts=given.max_restarts,
                max_restarts_in_vain=given.max_restarts_in_vain,
            ),
            policy=_policy(given.policy),
        )
    except FleetError as error:
        parser.error(str(error))
    return Wishes(assumptions, range(given.seed, given.seed + given.years))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m rehearsal.year",
        description="Simulate years of failures, with automatic repair and without. docs/year.md has the assumptions.",
    )
    parser.add_argument("policy", nargs="*", metavar="heal_NAME=VALUE", help="as in the inventory; all switches are on")
    usual, job = Assumptions(), Job()

    def add(name: str, read: Callable[[str], object], default: object, meaning: str) -> None:
        parser.add_argument(name, type=read, default=default, metavar="N", help=f"{meaning} (default: %(default)s)")

    add("--size", _between(int, 2, _LARGEST_FLEET), usual.size, "servers")
    add("--spares", str, "5%", "servers that the job leaves free: a number, or a share, which is rounded up")
    add("--rack-size", _between(int, 1, 64), usual.rack_size, "servers in a rack")
    add("--failure-rate", _between(float, 0.01, 1000), usual.failure_rate, "interruptions in 1,000 node-days")
    add("--mishaps", _between(float, 0, 100), usual.mishaps, "a factor on outages, bad rollouts and the like")
    add("--repair-days", _between(float, 0.01, 365), usual.repair / DAY, "for a repair that needs hands")
    add("--response-hours", _between(float, 0.1, 1000), usual.response / HOUR, "until the operator acts")
    add("--checkpoint-minutes", _between(float, 1, 1440), job.checkpoint_interval / MINUTE, "between checkpoints")
    add("--start-minutes", _between(float, 0, 1440), job.start / MINUTE, "from the allocation to the first step")
    add("--max-restarts", _between(int, 1, 10**6), job.max_restarts, "as for gpufleet supervise")
    add("--max-restarts-in-vain", _between(int, 1, 10**6), job.max_restarts_in_vain, "as for gpufleet supervise")
    add("--years", _between(int, 1, 1000), 1, "how many to simulate, each with the next seed")
    add("--seed", _between(int, 0, 10**9), 1, "of the first year")
    add("--days", _between(int, 1, 3650), 365, "in each")
    return parser


def _between(kind: Callable[[str], float], least: float, most: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        try:
            if least <= kind(text) <= most:
                return kind(text)
        except ValueError:
            pass
        noun = "whole number" if kind is int else "number"
        raise argparse.ArgumentTypeError(f"{text!r} is not a {noun} from {least} to {most}")

    return read


def _spares(text: str, size: int) -> int:
    if re.fullmatch(r"[0-9]{1,2}(\.[0-9]+)?%", text):
        spares = math.ceil(float(text[:-1]) * size / 100)
    elif re.fullmatch(r"[0-9]{1,9}", text):
        spares = int(text)
    else:
        raise FleetError(f"--spares must be a number, such as 20, or a share, such as 5%, not {text!r}.")
    if spares >= size:
        raise FleetError(f"With {spares} spares, none of the {size} servers is left for the job.")
    return spares


def _policy(words: Sequence[str]) -> Settings:
    variables: dict[str, object] = {PREFIX + switch: True for switch in ALL_ON}
    for word in words:
        name, has_value, value = word.partition("=")
        if not has_value or not name.startswith(PREFIX):
            raise FleetError(f"{word!r} is not a setting such as heal_max_out=8%.")
        variables[name] = value
    policy = read_settings(variables)
    if not (policy.drain and policy.tickets):
        raise FleetError("heal_drain and heal_tickets must stay on: the simulated people learn of faults by tickets.")
    return policy
