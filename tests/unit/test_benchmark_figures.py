import pytest

from benchmarks.figures import Figure, Measured, Targets, growth, in_proportion


def figure(targets, megabytes=30):
    return Figure("Ours", Measured(2, megabytes), "theirs", Measured(100, 10), "s", targets, "Once.")


@pytest.mark.parametrize(
    ("met", "missed"),
    [
        (Targets(most_ratio=1 / 50), Targets(most_ratio=1 / 51)),
        (Targets(least_ratio=1 / 50), Targets(least_ratio=1 / 49)),
        (Targets(most_amount=2), Targets(most_amount=0)),
        (Targets(most_memory_ratio=3), Targets(most_memory_ratio=2.9)),
        (Targets(most_megabytes=30), Targets(most_megabytes=29)),
    ],
)
def test_each_kind_of_target_can_be_met_and_missed(met, missed):
    assert figure(met).holds
    assert not figure(missed).holds


def test_a_target_on_memory_that_was_not_measured_is_missed():
    assert not figure(Targets(most_megabytes=30), megabytes=None).holds


def test_a_figure_shows_both_ratios_and_which_target_was_missed():
    assert [line.strip() for line in str(figure(Targets(most_ratio=1 / 40, most_megabytes=20))).splitlines()] == [
        "MISSED  Ours",
        "1/50 of theirs: 2 s against 100.",
        "3 times its memory: 30 MB against 10.",
        "Target: at most 1/40 of the baseline, at most 20 MB (MISSED).",
        "Once.",
    ]


@pytest.mark.parametrize(("large", "holds"), [((11, 11), True), ((11.1, 1), False), ((1, 11.1), False)])
def test_five_thousand_hosts_may_take_eleven_times_the_time_and_memory(large, holds):
    assert in_proportion(511) == (511, 5000)
    assert growth("It", Measured(*large), Measured(1, 1), (511, 5000), "s", "").holds is holds
