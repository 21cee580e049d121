"""What a job of months must forget, or it would run out of nodes and of restarts."""

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import DAY, HOUR, MINUTE
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.supervising.exclusions import exclude
from ansible_collections.gpufleet.cluster.plugins.module_utils._jobs.supervising.record import REQUEUED, RUNNING, Record


def excluded_after(*failures, by_the_owner=(), room=10):
    record, excluded = Record("run"), set(by_the_owner)
    for at, hosts in failures:
        excluded = exclude(record, set(hosts), room, at).applied_to(excluded)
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


def test_a_node_that_the_owner_excludes_after_our_exclusion_was_lifted_stays_out():
    record = Record("run")
    exclude(record, {"a"}, 10, 0)
    exclude(record, {"b"}, 10, 2 * HOUR)

    assert exclude(record, {"c"}, 10, 4 * HOUR).applied_to({"a", "b"}) == {"a", "c"}


@pytest.mark.parametrize(
    ("failures", "room", "excluded"),
    [
        pytest.param([(0, "a")], 0, set(), id="no spare"),
        pytest.param([(0, "abc")], 2, set(), id="all are faulty"),
        pytest.param([(0, "abc")], 3, {"a", "b", "c"}, id="a small job moves"),
        pytest.param([(0, "a"), (MINUTE, "b")], 1, {"b"}, id="the newest comes first"),
    ],
)
def test_no_more_are_excluded_than_the_partition_can_do_without(failures, room, excluded):
    assert excluded_after(*failures, room=room) == excluded


def test_a_year_of_failures_leaves_a_week_of_them_in_the_record():
    record = Record("run")
    for day in range(365):
        exclude(record, {f"gpu{day}"}, 10, day * DAY)

    assert len(record.excluded_at) == 7


@pytest.mark.parametrize(("state", "suspects"), [(REQUEUED, {}), (RUNNING, {"a": "It crashed."})])
def test_suspects_are_forgotten_after_our_own_requeue_and_not_after_slurms(tmp_path, state, suspects):
    Record("run", state, suspects={"a": "It crashed."}).save(tmp_path)

    assert Record.load(tmp_path, "run", is_requeued=True).suspects == suspects


def test_only_the_restarts_of_the_last_day_count():
    record = Record("run", attempts=[{"started_at": at} for at in (0, HOUR, 5 * DAY, 5 * DAY + HOUR)])

    assert record.restarts_in_a_day(5 * DAY + 2 * HOUR) == 2


def test_the_first_attempt_and_those_of_an_earlier_run_are_no_restarts():
    record = Record("run", attempts=[{"started_at": at} for at in (1, 2, 3, 4)], first_attempt=2)

    assert record.restarts_in_a_day(5) == 1
