"""Several processes on one ledger, and processes that die."""

import sqlite3
from contextlib import ExitStack, closing

import psycopg
import pytest

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger import database
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.errors import LedgerError, LockedLedgerError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.ledger import create_ledger, open_ledger
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Changes
from tests.support.ledgers import event_of, history, other_process, read, server, write

SPEND_A_BUDGET = """
print("ready")
input()
print(create_ledger(url).value)
with open_ledger(url) as ledger:
    for _ in range(20):
        with ledger.locked(60):
            spent = ledger.memo("spent") or 0
            if spent < 30:
                event = Event(0, Entry.DECISION, "drain", str(spent))
                ledger.write(Changes(events=[event], memos={"spent": spent + 1}))
"""

# The memos come last. By then SQLite has spilled the events, which outgrow its cache, into the file.
STOP_MID_WRITE = """
class Stalling(dict):
    def items(self):
        print("writing")
        input()

events = [Event(0, Entry.RESULT, "lost", "x" * 100_000)] * 50
with open_ledger(url) as ledger, ledger.locked(60):
    ledger.write(Changes([Subject("LOST", Kind.SERVER, "lost")], events=events, memos=Stalling()))
"""


@pytest.mark.slow
def test_two_processes_at_once_create_one_ledger_and_do_not_overspend(place):
    with ExitStack() as stack:
        runs = [stack.enter_context(other_process(place.url, SPEND_A_BUDGET)) for _ in range(2)]
        assert [run.stdout.readline() for run in runs] == ["ready\n"] * 2
        for run in runs:
            print(file=run.stdin, flush=True)
        assert [run.wait(120) for run in runs] == [0, 0]
        assert sorted(run.stdout.read() for run in runs) == ["created\n", "present\n"]

    assert [(event.number, event.text) for event in history(place.url)] == [(n + 1, str(n)) for n in range(30)]


@pytest.mark.slow
def test_a_process_killed_mid_write_leaves_neither_half_a_change_nor_its_lock(url, ledger):
    write(url, subjects=[server()], events=[event_of(server(), "before")])

    with other_process(url, STOP_MID_WRITE) as run:
        assert run.stdout.readline() == "writing\n"
        with pytest.raises(LockedLedgerError, match=f"locked by gpufleet process {run.pid} "), ledger.locked(0.05):
            pass
        run.kill()

    write(url, events=[event_of(server(), "after")])
    assert list(read(url).subjects) == ["SN00001"]
    assert [(event.number, event.text) for event in history(url)] == [(1, "before"), (2, "after")]


def test_a_lock_shuts_out_neither_readers_nor_other_names_and_may_be_nested(url, ledger):
    with open_ledger(url) as other:
        with ledger.locked(1):
            with ledger.locked(1), other.locked(0, "tickets"):
                ledger.write(Changes([server()]))
            assert list(other.read().subjects) == ["SN00001"]
            with pytest.raises(LockedLedgerError), other.locked(0):
                pass
        with other.locked(0):
            pass


def test_nothing_is_written_without_a_lock(ledger):
    with pytest.raises(RuntimeError, match="only inside locked"):
        ledger.write(Changes([server()]))


def test_a_writer_that_has_lost_its_lock_writes_nothing_however_often_it_tries(place, url, ledger):
    with ledger.locked(1):
        place.break_locks()
        write(url, subjects=[server(2)])

        for _ in range(3):
            with pytest.raises(LedgerError, match=r"lost.* lock"):
                ledger.write(Changes([server(1)]))

    assert list(read(url).subjects) == ["SN00002"]


def test_two_runs_to_which_a_pooler_gives_one_session_do_not_both_get_the_lock(postgres, monkeypatch):
    create_ledger(postgres.url)
    with open_ledger(postgres.url) as first, first.locked(1), open_ledger(postgres.url) as second:
        with monkeypatch.context() as pooler:
            pooler.setattr(second._database, "connection", first._database.connection)
            with pytest.raises(LedgerError, match="session mode"), second.locked(0):
                pass

        first.write(Changes([server()]))


def test_a_run_that_a_pooler_moves_to_the_session_of_the_next_holder_writes_nothing(postgres, monkeypatch):
    create_ledger(postgres.url)
    with open_ledger(postgres.url) as first, first.locked(1), open_ledger(postgres.url) as second:
        first._database.connection.exec_driver_sql("SELECT pg_advisory_unlock_all()")
        with second.locked(1), monkeypatch.context() as pooler:
            pooler.setattr(first._database, "connection", second._database.connection)

            with pytest.raises(LedgerError, match="session mode"):
                first.write(Changes([server()]))


def test_a_file_that_was_replaced_under_a_run_is_not_written(sqlite):
    create_ledger(sqlite.url)
    with open_ledger(sqlite.url) as ledger, ledger.locked(1):
        sqlite.path.unlink()
        create_ledger(sqlite.url)

        with pytest.raises(LedgerError):
            ledger.write(Changes([server()]))

    assert read(sqlite.url).subjects == {}


def test_a_file_that_another_program_has_locked_is_given_up(sqlite, monkeypatch):
    create_ledger(sqlite.url)
    monkeypatch.setattr(database, "PATIENCE", 0.05)
    with closing(sqlite3.connect(sqlite.path)) as other:
        other.execute("BEGIN EXCLUSIVE")

        with pytest.raises(LockedLedgerError, match="locked by another program"):
            open_ledger(sqlite.url)


def test_a_table_that_another_program_has_locked_is_given_up(postgres, monkeypatch):
    create_ledger(postgres.url)
    monkeypatch.setattr(database, "PATIENCE", 0.05)
    with psycopg.connect(postgres.url) as other:
        other.execute("LOCK TABLE gpufleet_ledger")

        with pytest.raises(LockedLedgerError, match="locked by another program"):
            open_ledger(postgres.url)
