"""What only a sweep knows, for Prometheus: the BMCs' and the fabric's findings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from ...module_utils._core.findings import Finding, Verdict, worst_verdict
from ...module_utils._core.prometheus import Labels, Sample, counts, metric, plain_metric
from ...module_utils._node.health.settings import OUT_OF_BAND_CHECKS
from .._report.fabric_state import FabricState
from .._report.hosts import Host
from .._report.report import Report

_MOST_OF_A_BMC = 10
_MOST_OF_THE_FABRIC = 200


def sweep_metrics(report: Report) -> str:
    verdicts = [({"verdict": verdict}, count) for verdict, count in report.counts.items()]
    bmcs = [
        ({**_place(host), "verdict": worst_verdict(host.bmc.findings).value}, 1) for host in report.hosts if host.bmc
    ]
    findings = [sample for host in report.hosts for sample in _bmc_findings(host)]
    return "".join(
        [
            plain_metric("sweep_timestamp_seconds", "When the whole fleet was last swept.", report.time),
            metric("sweep_hosts", "Hosts by their verdict in that sweep.", verdicts),
            metric("bmc_verdict", "1 for the verdict of the out-of-band checks.", bmcs),
            metric("bmc_findings", "Findings of the out-of-band checks.", findings),
            *(_of_the_fabric(report.fabric) if report.fabric else ()),
        ]
    )


def _place(host: Host) -> dict[str, str]:
    return {"instance": host.name, "rack": host.rack or ""}


def _kind(finding: Finding) -> dict[str, str]:
    return {"check": finding.check, "code": finding.code, "verdict": finding.verdict.value}


def _bmc_findings(host: Host) -> list[Sample]:
    """From the joined findings, which leave out what is silenced and what the host has said itself."""
    own = (each for each in host.findings if each.check in OUT_OF_BAND_CHECKS and each.verdict is not Verdict.HEALTHY)
    return counts(({**_place(host), **_kind(each)} for each in own), _MOST_OF_A_BMC, folded=("check", "code"))


def _of_the_fabric(state: FabricState) -> Iterator[str]:
    found = [each for each in state.section.findings if each.finding.verdict is not Verdict.HEALTHY]
    # A switch must not be folded away behind its own links.
    found.sort(key=lambda each: not each.switches)
    labels: Sequence[Labels] = [
        {**_kind(each.finding), "component": each.finding.component, "rack": each.rack or ""} for each in found
    ]
    cut_off = [({"instance": name}, 1) for each in found for name in each.cut_off]
    yield metric("fabric_verdict", "1 for the fabric's verdict.", [({"verdict": state.verdict.value}, 1)])
    yield metric("fabric_findings", "Findings.", counts(labels, _MOST_OF_THE_FABRIC, folded=("component", "rack")))
    yield metric("fabric_cut_off", "1 for a host that had a link to a switch that is down.", cut_off)
    if state.fabric:
        links = Counter((link.rate, link.state) for link in state.fabric.links)
        yield plain_metric("fabric_timestamp_seconds", "When the fabric was read.", state.fabric.taken_at)
        yield plain_metric("fabric_switches", "Switch chips in the fabric.", len(state.fabric.switches))
        yield metric("fabric_links", "Links.", [({"rate": rate, "state": of}, n) for (rate, of), n in links.items()])
