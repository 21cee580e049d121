"""What the operator has asked for. Each field is the variable `accept_FIELD`. Durations are in seconds unless named."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from ...module_utils._core import schema
from ...module_utils._core.errors import FleetError, refuse_near_miss
from ...module_utils._node.accept.bench import Tools
from . import levels
from .levels import Step

PREFIX = "accept_"
FAILED, NOT_TESTED = "failed", "not_tested"
_PORTS = range(1024, 63001)
_MOST_SOAK_HOURS = 30 * 24
_WHOLE_FLEET = 100


@dataclass(frozen=True)
class AcceptSettings:
    level: str = levels.QUICK
    soak_hours: float = 24
    skip_tests: tuple[str, ...] = ()
    test_options: dict[str, dict[str, int]] = field(default_factory=dict)
    if_older_than_days: float | None = None
    at_most: str | None = None
    """A count, or a share of the fleet such as `5%`."""
    include_held: bool = False
    install_tools: bool = True
    wait: bool = True
    stop: bool = False
    fail_on: tuple[str, ...] = (FAILED, NOT_TESTED)
    report_dir: str | None = None
    width: int = 64
    poll_interval: float = 30
    silence_timeout: float = 900
    meet_timeout: float = 300
    tcp_port: int = 29600

    @property
    def steps(self) -> list[Step]:
        return levels.steps_of(self.level, self.skip_tests, self.test_options)

    @property
    def is_routine(self) -> bool:
        """Such a run takes the servers that are due and idle, and leaves the others for another time."""
        return self.if_older_than_days is not None or self.at_most is not None

    @property
    def skipped(self) -> tuple[str, ...]:
        """Those that the level would have run."""
        return tuple(step.test for step in levels.steps_of(self.level) if step.test in self.skip_tests)


def read_accept_settings(variables: Mapping[str, Any]) -> AcceptSettings:
    """`variables` are all that start with the prefix. Null counts as not set."""
    given = {}
    for variable, value in variables.items():
        # An inventory may have a variable such as accept_eula for a role of its own.
        refuse_near_miss(variable, PREFIX, _NAMES)
        name = variable.removeprefix(PREFIX)
        if name in _READERS and value is not None:
            given[name] = _READERS[name](value, variable)
    settings = AcceptSettings(**given)
    if all(step.test == levels.COUNTERS for step in settings.steps):
        raise FleetError(f"accept_skip_tests leaves the level {settings.level} nothing to run.")
    if settings.level == levels.SOAK and levels.GPU_STRESS in settings.skip_tests:
        raise FleetError("A soak's load is gpu_stress, which accept_skip_tests leaves out. Use accept_level=full.")
    return settings


def read_setting(name: str, variable: Callable[[str], Any]) -> Any:
    """One of the run's settings, as one host has it."""
    value = variable(PREFIX + name)
    return getattr(AcceptSettings(), name) if value is None else _READERS[name](value, PREFIX + name)


def read_tools(variable: Callable[[str], Any]) -> Tools:
    """These may differ between hosts. `variable` is one host's `HostVariables.get`."""
    given = {name: variable(PREFIX + name) for name in _TOOLS}
    return Tools(**{name: _TOOLS[name](value, PREFIX + name) for name, value in given.items() if value is not None})


def _flag(value: Any, place: str) -> bool:
    # `-e accept_stop=true` arrives as text.
    words = {"true": True, "yes": True, "false": False, "no": False}
    return schema.flag(words.get(str(value).lower(), value), place)


def _words(*choices: str) -> schema.Reader[tuple[str, ...]]:
    def read(value: Any, place: str) -> tuple[str, ...]:
        listed = value.split(",") if isinstance(value, str) else schema.texts(value, place)
        return tuple(schema.one_of(*choices)(word.strip(), place) for word in listed if word.strip())

    return read


def _above_zero(read: schema.Reader[float], most: float = float("inf")) -> schema.Reader[float]:
    def read_bounded(value: Any, place: str) -> float:
        number = read(value, place)
        if not 0 < number <= most:
            raise FleetError(f"{place} must be {f'at most {most:g}' if number else 'more than 0'}, not {value}.")
        return number

    return read_bounded


def _count_or_share(value: Any, place: str) -> str:
    is_count = re.fullmatch(r"[1-9][0-9]{0,8}", str(value))
    share = re.fullmatch(r"([0-9]+(\.[0-9]+)?)%", str(value))
    if not (is_count or (share and 0 < float(share[1]) <= _WHOLE_FLEET)):
        raise FleetError(f"{place} must be a count from 1, or a share such as 5%, not {value!r}.")
    return str(value)


def _port(value: Any, place: str) -> int:
    if schema.whole_number(value, place) not in _PORTS:
        raise FleetError(f"{place} must be from {_PORTS[0]} to {_PORTS[-1]}, not {value}.")
    return int(value)


def _test_options(value: Any, place: str) -> dict[str, dict[str, int]]:
    known = {test: options for test, options in levels.OPTIONS[levels.FULL].items() if options}
    given = schema.mapping_of(schema.mapping_of(schema.whole_number))(value, place)
    for test, options in given.items():
        for name, number in options.items():
            if name not in known.get(test, ()):
                choices = ", ".join(f"{test}.{name}" for test, options in known.items() for name in options)
                raise FleetError(f"{place}.{test}.{name} is not an option. Known: {choices}.")
            most = max(levels.DIAG_SECONDS) if name == "level" else float("inf")
            _above_zero(schema.whole_number, most)(number, f"{place}.{test}.{name}")
    return given


_READERS: dict[str, schema.Reader[Any]] = {
    "level": schema.one_of(*levels.LEVELS),
    "soak_hours": _above_zero(schema.number, _MOST_SOAK_HOURS),
    "skip_tests": _words(*levels.TESTS),
    "test_options": _test_options,
    "if_older_than_days": schema.number,
    "at_most": _count_or_share,
    "include_held": _flag,
    "install_tools": _flag,
    "wait": _flag,
    "stop": _flag,
    "fail_on": _words(FAILED, NOT_TESTED),
    "report_dir": schema.text,
    "width": _above_zero(schema.whole_number),
    "poll_interval": _above_zero(schema.number, 120),
    "silence_timeout": _above_zero(schema.number),
    "meet_timeout": _above_zero(schema.number),
    "tcp_port": _port,
}
_TOOLS: dict[str, schema.Reader[Any]] = {
    "image": schema.text,
    "python": schema.text,
    "nccl_tests_dir": schema.text,
    "disk_dir": schema.text,
    "environment": schema.mapping_of(schema.word),
}
_NAMES = (
    *(setting.name for setting in fields(AcceptSettings)),
    *_TOOLS,
    "address",
    "new_hosts",
    "on_retest",
    "retest_wait",
)
