import pytest

from lab.verdict import surprises

HOSTS_FAILED = 2
EXPECTED = {
    "gpu001": "ready        -",
    "gpu002": "ready        -",
    "gpu003": "failed       bmc    bmc_unreachable: 10.77.1.13 does not answer.  Check its cable.",
    "gpu004": "failed       gate   GPU count: expected 8, found 7",
    "head01": "ready        -",
}


def output(**changes):
    rows = [f"{host}  {row}" for host, row in {**EXPECTED, **changes}.items() if row]
    return "\n".join(
        ["PLAY RECAP ****", "gpu001   : ok=40   changed=9", "", "HOST    STATUS       STAGE  DETAIL", *rows]
    )


def test_the_demo_passes_when_exactly_the_planted_faults_are_caught():
    assert surprises(output(), HOSTS_FAILED) == []


def test_colours_do_not_matter():
    assert surprises(output(gpu001="\x1b[0;32mready\x1b[0m        -"), HOSTS_FAILED) == []


@pytest.mark.parametrize(
    ("host", "row", "seen"),
    [
        ("gpu004", "ready        -", "saw ready"),
        ("gpu004", "failed       gate   Docker does not answer", "saw failed in stage gate (Docker does not answer)"),
        ("gpu003", "failed       os     no route", "saw failed in stage os (no route)"),
        ("gpu001", "failed       gate   GPU count: expected 8, found 7", "saw failed in stage gate"),
        ("head01", "not reached  os", "saw not reached in stage os"),
        ("gpu002", None, "saw no row"),
    ],
)
def test_any_other_outcome_names_the_host(host, row, seen):
    (surprise,) = surprises(output(**{host: row}), HOSTS_FAILED)
    assert surprise.startswith(f"{host}: expected")
    assert seen in surprise


def test_only_the_last_table_counts():
    assert surprises(f"{output()}\n{output(gpu002=None)}", HOSTS_FAILED) == ["gpu002: expected ready, saw no row"]


def test_a_run_without_a_table_fails():
    assert surprises("ERROR! no such playbook", 1) == ["site.yml ended with status 1 and without its table of hosts"]


def test_a_run_that_hides_its_failures_from_the_shell_fails():
    (surprise,) = surprises(output(), 0)
    assert "status 0" in surprise
