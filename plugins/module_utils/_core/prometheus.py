"""Prometheus's text format, for node exporter's textfile collector."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

TEXTFILE_DIRECTORY = "/var/lib/prometheus/node-exporter"
"""Only root writes here."""
JOBS_DIRECTORY = "/run/gpufleet-jobs"
"""Any user writes here, so it has an exporter of its own, from which only the jobs' metrics are taken."""
FLEET_DIRECTORY = "/var/lib/gpufleet-metrics"
"""On the head node: what only the controller knows."""
LONGEST_LABEL = 64
OTHER = "other"

Labels = Mapping[str, str]
Sample = tuple[Labels, float]


def metric(name: str, meaning: str, samples: Iterable[Sample]) -> str:
    """Of samples whose labels are the same once they are cut, the first stays: a second would spoil the whole file."""
    values: dict[str, float] = {}
    for labels, value in samples:
        pairs = ",".join(f'{key}="{_escaped(text)}"' for key, text in _tidied(labels).items())
        values.setdefault(f"{{{pairs}}}" if pairs else "", value)
    kind = "counter" if name.endswith("_total") else "gauge"
    lines = [f"# HELP gpufleet_{name} {meaning}", f"# TYPE gpufleet_{name} {kind}"]
    lines += [f"gpufleet_{name}{pairs} {_number(value)}" for pairs, value in values.items()]
    return "".join(f"{line}\n" for line in lines)


def plain_metric(name: str, meaning: str, value: float | None) -> str:
    return "" if value is None else metric(name, meaning, [({}, value)])


def counts(found: Iterable[Labels], most: int, folded: Sequence[str]) -> list[Sample]:
    """How often each set of labels occurs. Beyond the first `most` sets, the `folded` labels are all `other`."""
    counted: Counter[tuple[tuple[str, str], ...]] = Counter()
    for labels in map(_tidied, found):
        if tuple(labels.items()) not in counted and len(counted) >= most:
            labels.update(dict.fromkeys(folded, OTHER))
        counted[tuple(labels.items())] += 1
    return [(dict(labels), count) for labels, count in counted.items()]


def label(text: str) -> str:
    """One short line."""
    printable = "".join(sign for sign in " ".join(text.split()) if sign.isprintable())
    return " ".join(printable[:LONGEST_LABEL].split())


def _tidied(labels: Labels) -> dict[str, str]:
    """A host's name stays whole, since it must match that of its target."""
    return {key: text if key == "instance" else label(text) for key, text in labels.items()}


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")


def _number(value: float) -> str:
    return str(int(value)) if isinstance(value, int) else repr(value).replace("nan", "NaN").replace("inf", "Inf")
