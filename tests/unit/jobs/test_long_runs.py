"""What a job of months must forget, or it would run out of nodes and of restarts."""

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import DAY, HOUR, MINUTE
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.supervising.exclusions import exclude
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.supervising.record import Record


def excluded_after(*failures, by_the_owner=()):
    history, excluded = {}, set(by_the_owner)
    for at, host in failures:
        excluded = exclude(history, [host], at).applied_to(excluded)
    return excluded


@pytest.mark.parametrize(
    ("failures", "excluded"),
    [
        pytest.param([(0, "a"), (50 * MINUTE, "b")], {"a", "b"}, id="within the hour"),
        pytest.param([(0, "a"), (70 * MINUTE, "b")], {"b"}, id="after it"),
        pytest.param([(0, "a"), (8 * DAY, "b")], {"b"}, id="after a long calm"),
        pytest.param([(0, "a"), (2 * HOUR, "b"), (DAY, "a"), (6 * DAY, "c")], {"a", "c"}, id="twice in a week"),
        pytest.param([(0, "a"), (2 * HOUR, "b"), (DAY, "a"), (9 * DAY, "c")], {"c"}, id="twice, long ago"),
        pytest.param([(0, "a"), (8 * DAY, "a"), (9 * DAY, "c")], {"c"}, id="twice, far apart"),
    ],
)
def test_a_node_is_excluded_for_an_hour_or_while_it_has_failed_twice_in_a_week(failures, excluded):
    assert excluded_after(*failures) == excluded


def test_what_the_owner_has_excluded_is_never_lifted():
    assert excluded_after((0, "a"), (30 * DAY, "b"), by_the_owner=["z"]) == {"b", "z"}


def test_a_year_of_failures_leaves_a_week_of_them_in_the_record():
    history = {}
    for day in range(365):
        exclude(history, [f"gpu{day}"], day * DAY)

    assert len(history) == 7


def test_only_the_restarts_and_requeues_of_the_last_day_count():
    times = [0, HOUR, 5 * DAY, 5 * DAY + HOUR]
    record = Record("run", attempts=[{"started_at": at} for at in times], requeued_at=times[1:])

    assert (record.restarts_in_a_day(5 * DAY + 2 * HOUR), record.requeues_in_a_day(5 * DAY + 2 * HOUR)) == (2, 2)


def test_the_first_attempt_and_those_of_an_earlier_run_are_no_restarts():
    record = Record("run", attempts=[{"started_at": at} for at in (1, 2, 3, 4)], first_attempt=2)

    assert record.restarts_in_a_day(5) == 1
