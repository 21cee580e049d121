"""The table of results."""

import textwrap
from collections.abc import Callable, Sequence
from statistics import fmean

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import DAY, HOUR, MINUTE
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.wording import counted
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._repair.policy.budget import most_out
from rehearsal.year.assumptions import Assumptions
from rehearsal.year.tally import Call, Tally

Years = Sequence[Tally]
_WIDTH = 100


def introduction(assumed: Assumptions, years: int) -> str:
    policy, days = assumed.policy, round(assumed.duration / DAY)
    sentences = (
        f"A simulation, not a field result: {counted(years, 'run')} of {counted(days, 'day')}.",
        f"One job takes {assumed.job_nodes} of {assumed.size} servers,",
        f"is interrupted {assumed.failure_rate:g} times in 1,000 node-days,",
        f"and saves every {assumed.job.checkpoint_interval / MINUTE:g} minutes.",
        f"A repair by hand takes {assumed.repair / DAY:g} days,",
        f"and the operator acts after {assumed.response / HOUR:g} hours.",
        f"Repair may have {counted(most_out(policy, assumed.size), 'server')} out,",
        f"and remove {policy.max_per_hour} in an hour.",
        "docs/year.md has the other assumptions.",
    )
    return textwrap.fill(" ".join(sentences), _WIDTH)


def table(healed: Years, drained: Years) -> str:
    rows = [("MEAN OF THE RUNS", "HEAL.YML", "DRAIN ONLY")]
    rows += [(name, figure(healed), figure(drained)) for name, figure in _figures().items()]
    width = max(len(name) for name, _, _ in rows)
    return "\n".join(f"{name:{width}}  {ours:>10}  {theirs:>10}" for name, ours, theirs in rows)


def unaided_share(years: Years) -> float | None:
    """Of the hardware's interruptions: those after which the job ran again with no person's help."""
    interruptions = sum(year.hardware_interruptions for year in years)
    return 1 - sum(year.helped_interruptions for year in years) / interruptions if interruptions else None


def _figures() -> dict[str, Callable[[Years], str]]:
    return {
        "Goodput": _mean(lambda year: year.goodput, ".2%"),
        "  in the worst run": lambda years: f"{min(year.goodput for year in years):.2%}",
        "Hours in which the job could not start": _mean(lambda year: year.waiting_seconds / HOUR),
        "Interruptions": _mean(lambda year: year.interruptions.total()),
        "  by hardware": _mean(lambda year: year.hardware_interruptions),
        "  of those, over with no person": lambda years: _share(unaided_share(years)),
        "Servers out, on average": _mean(lambda year: year.out_seconds / year.seconds, ".1f"),
        "Good node-hours lost to false alarms": _mean(lambda year: year.false_alarm_seconds / HOUR),
        "Times a person was needed": _mean(lambda year: year.calls.total()),
        **{f"  {call.value}": _calls(call) for call in Call},
    }


def _mean(measure: Callable[[Tally], float], form: str = ",.0f") -> Callable[[Years], str]:
    return lambda years: format(fmean(map(measure, years)), form)


def _calls(call: Call) -> Callable[[Years], str]:
    return _mean(lambda year: year.calls[call], ".1f")


def _share(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
