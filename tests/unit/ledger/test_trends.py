"""Availability, causes and repeat offenders."""

from dataclasses import replace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.durations import DAY
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.findings import Verdict
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.ledger import create_ledger, open_ledger
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Books, Purpose, Stage
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._status.trends import WEEK, WINDOW, trends_of
from tests.support.ledgers import XID_79, cable, case_of, event_of, server, write

NOW = 1000 * DAY
ONE, OTHER = server(1), server(2)


def spell(subject, days_ago, days, **fields):
    at = NOW - days_ago * DAY
    return case_of(subject, Stage.CLOSED, at, closed_at=at + days * DAY, **fields)


def trends(*cases, subjects=(ONE, OTHER), began=NOW - 10 * DAY):
    books = Books({subject.serial: subject for subject in subjects})
    for case in cases:
        if case.closed_at is None:
            books.cases[case.serial] = case
        else:
            books.past.setdefault(case.serial, []).append(case)
    return trends_of(books, 10, began, NOW)


def test_availability_is_the_share_of_the_hosts_time_in_which_none_was_out():
    found = trends(
        spell(ONE, 9, 2), spell(OTHER, 5, 1, purpose=Purpose.UPGRADE, faults=()), case_of(ONE, at=NOW - DAY / 2)
    )

    assert found.availability == pytest.approx(1 - 3.5 / 100)
    assert [day.failed for day in found.days] == pytest.approx([0, 0.1, 0.1, 0, 0, 0, 0, 0, 0, 0.05])
    assert [day.planned for day in found.days] == pytest.approx([0, 0, 0, 0, 0, 0.1, 0, 0, 0, 0])
    assert (len(found.failures), found.usual_seconds_out) == (2, 2 * DAY)


def test_a_faulty_host_that_nobody_took_out_is_lost_but_a_degraded_one_or_a_cable_costs_no_host():
    degraded = spell(OTHER, 4, 4, removed_at=None, faults=(replace(XID_79, verdict=Verdict.DEGRADED),))

    found = trends(spell(ONE, 4, 1, removed_at=None), degraded, spell(cable(), 4, 4), subjects=(ONE, OTHER, cable()))

    assert found.availability == pytest.approx(0.99)
    assert len(found.failures) == 2


def test_time_before_the_first_entry_or_the_window_is_not_counted():
    assert (trends(began=None).availability, trends(began=None).days) == (None, [])

    old = trends(spell(ONE, 100, 10), began=0)
    assert (old.since, old.failures) == (NOW - WINDOW, [])
    assert old.availability == pytest.approx(1 - 1 / 910)


def test_causes_are_counted_by_week_with_the_commonest_first():
    other = (replace(XID_79, code="Xid 48"),)

    found = trends(
        spell(ONE, 20, 1), spell(ONE, 2, 1), spell(OTHER, 1, 1), spell(OTHER, 8, 1, faults=other), began=NOW - 3 * WEEK
    )

    assert [(cause.name, cause.by_week) for cause in found.causes] == [
        ("kernel_log Xid 79", [1, 0, 2]),
        ("kernel_log Xid 48", [0, 1, 0]),
    ]


def test_an_offender_is_a_server_and_not_a_name():
    former, nameless = replace(server(3), name=ONE.name, left_at=NOW - 6 * DAY), replace(OTHER, serial="name:gpu002")
    subjects = (ONE, former, nameless, replace(OTHER, known_as=nameless.serial))

    found = trends(spell(former, 8, 1), spell(ONE, 3, 1), spell(nameless, 8, 1), spell(OTHER, 3, 1), subjects=subjects)

    assert [[each.subject.serial for each in spells] for spells in found.offenders] == [[OTHER.serial] * 2]


def test_the_ledger_gives_its_first_event(place):
    create_ledger(place.url)
    with open_ledger(place.url) as ledger:
        assert ledger.first_event() is None
        write(place.url, events=[event_of(ONE, at=5), event_of(ONE, at=7)])
        assert ledger.first_event().at == 5
