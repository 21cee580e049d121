"""How the cost of the health report grows with the fleet."""

import tempfile
from pathlib import Path

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.files import write_reports
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.report import build_report
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._report.table import table_lines
from benchmarks.costs import Cost, measure_call
from benchmarks.figures import Figure, growth, in_proportion
from tests.support.reports import NOW, fleet

ROUNDS = 5


def run(count: int) -> list[Figure]:
    sizes = in_proportion(count)
    small, large = map(_cost, sizes)
    method = f"From the verdicts to the table, page, JSON, metrics and lists; a ninth in trouble; best of {ROUNDS}."
    return [growth("The health report", large.on_the_clock, small.on_the_clock, sizes, "s", method)]


def _cost(count: int) -> Cost:
    gathered = fleet(count)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)

        def report() -> None:
            built = build_report(gathered, NOW)
            table_lines(built)
            write_reports(built, directory)

        cost = measure_call(report, ROUNDS)
        if gathered[-1].name not in (directory / "health.html").read_text():
            raise RuntimeError(f"The page lacks {gathered[-1].name}.")
    return cost
