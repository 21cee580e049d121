"""A ledger is made only on request. One that cannot be trusted is refused in plain words, and left as it is."""

import os
import signal
import socket
from types import SimpleNamespace

import pytest

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger import postgres as postgres_module
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger import schema
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.creation import Creation
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.errors import (
    DamagedLedgerError,
    LedgerError,
    NewerLedgerError,
    NoLedgerError,
    OlderLedgerError,
    UnreachableLedgerError,
)
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.ledger import create_ledger, open_ledger
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.location import ledger_url
from tests.support.ledgers import PASSWORD, event_of, read, server, write


def assert_refused(place, error, words):
    before = place.contents()
    for use in (open_ledger, create_ledger):
        with pytest.raises(error, match=words):
            use(place.url)
    assert place.contents() == before


def test_opening_and_check_mode_create_nothing(place, tmp_path):
    assert create_ledger(place.url, check_mode=True) is Creation.CREATED
    with pytest.raises(NoLedgerError, match=r"create it with ledger\.yml") as refused:
        open_ledger(place.url)

    assert not place.contents()
    assert not list(tmp_path.iterdir())
    assert PASSWORD not in str(refused.value)


def test_creating_again_keeps_what_is_there(place):
    assert create_ledger(place.url) is Creation.CREATED
    write(place.url, subjects=[server()])

    assert create_ledger(place.url) is Creation.PRESENT
    assert list(read(place.url).subjects) == ["SN00001"]


def test_the_file_is_private_and_reading_adds_no_other(sqlite):
    create_ledger(sqlite.url)
    read(sqlite.url)

    assert [(path.name, path.stat().st_mode & 0o777) for path in sqlite.path.parent.iterdir()] == [
        ("ledger.sqlite", 0o600)
    ]


def test_a_newer_schema_is_refused_also_by_a_run_that_had_opened_it(place, ledger):
    place.sql("UPDATE gpufleet_ledger SET version = version + 1; DROP TABLE gpufleet_memos")

    assert_refused(place, NewerLedgerError, "Upgrade the collection")
    with pytest.raises(NewerLedgerError), ledger.locked(1):
        pass


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [('"rack"', '"hall"', NewerLedgerError), ('"server"', '"switch"', NewerLedgerError), ("{", "", DamagedLedgerError)],
)
def test_a_record_that_is_not_wholly_understood_is_refused(place, url, old, new, error):
    write(url, subjects=[server()])
    place.sql(f"UPDATE gpufleet_subjects SET record = replace(record, '{old}', '{new}')")

    with pytest.raises(error):
        read(url)


@pytest.mark.parametrize("table", ["cases", "ledger"])
def test_a_missing_table_is_damage_and_is_not_made_again(place, url, table):
    place.sql(f"DROP TABLE gpufleet_{table}")

    assert_refused(place, DamagedLedgerError, f"gpufleet_{table}.*backup")


DAMAGE = {
    "emptied": lambda whole: b"",
    "one byte left": lambda whole: whole[:1],
    "halved": lambda whole: whole[: len(whole) // 8192 * 4096],
    "last byte lost": lambda whole: whole[:-1],
    "zeroed": lambda whole: bytes(len(whole)),
    "a page of history zeroed": lambda whole: whole[:-8192] + bytes(4096) + whole[-4096:],
    "another file": lambda whole: b"hosts: all\n" * 100,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_never_taken_for_an_empty_ledger(sqlite, damage):
    create_ledger(sqlite.url)
    write(sqlite.url, events=[event_of(server())] * 200)
    sqlite.path.write_bytes(DAMAGE[damage](sqlite.path.read_bytes()))

    assert_refused(sqlite, DamagedLedgerError, "Restore it from a backup")


def test_a_link_to_a_disk_that_is_not_mounted_is_not_taken_for_no_ledger(sqlite, tmp_path):
    sqlite.path.parent.mkdir()
    sqlite.path.symlink_to(tmp_path / "unmounted" / "ledger.sqlite")

    with pytest.raises(UnreachableLedgerError, match="link to nothing"):
        open_ledger(sqlite.url)


def test_an_old_schema_is_migrated_only_on_request_and_wholly_or_not_at_all(place, url, monkeypatch):
    def running(statement):
        return lambda connection: connection.exec_driver_sql(statement)

    write(url, subjects=[server()])
    before, now = place.contents(), schema.VERSION
    monkeypatch.setattr(schema, "VERSION", now + 2)
    monkeypatch.setitem(schema.MIGRATIONS, now, running("CREATE TABLE later (x integer)"))
    monkeypatch.setitem(schema.MIGRATIONS, now + 1, running("nonsense"))

    with pytest.raises(OlderLedgerError, match=r"run ledger\.yml"):
        open_ledger(url)
    assert create_ledger(url, check_mode=True) is Creation.UPGRADED
    with pytest.raises(LedgerError, match="nonsense"):
        create_ledger(url)
    assert place.contents() == before

    monkeypatch.setitem(schema.MIGRATIONS, now + 1, running("INSERT INTO later VALUES (1)"))
    assert create_ledger(url) is Creation.UPGRADED
    assert list(read(url).subjects) == ["SN00001"]


def test_a_server_that_refuses_us_is_named_without_the_password(postgres):
    wrong = postgres.url.replace(PASSWORD, f"{PASSWORD}-not")
    in_query = postgres.url.replace(f":{PASSWORD}", "") + f"?password={PASSWORD}-not"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = postgres.url.replace(f":{postgres.server.port}/", f":{closed.getsockname()[1]}/")
        reasons = {wrong: "authentication failed", in_query: "authentication failed", down: "refused"}
        for url, reason in {**reasons, f"{postgres.url}_gone": "does not exist"}.items():
            with pytest.raises(UnreachableLedgerError, match=f"127.0.0.1.*{reason}") as refused:
                open_ledger(url)
            assert PASSWORD not in str(refused.value)


def test_a_server_that_stops_answering_is_given_up(postgres, monkeypatch):
    create_ledger(postgres.url)
    with open_ledger(postgres.url) as ledger:
        sessions = f"SELECT pid FROM pg_stat_activity WHERE usename = '{postgres.user}'"
        backend = int(postgres.server.sql(f"{sessions} ORDER BY backend_start DESC LIMIT 1"))
        monkeypatch.setattr(postgres_module, "SILENCE", 0.1)
        os.kill(backend, signal.SIGSTOP)
        try:
            with pytest.raises(UnreachableLedgerError, match="connection was lost"):
                ledger.read()
        finally:
            os.kill(backend, signal.SIGCONT)


@pytest.mark.parametrize(
    "url",
    [
        "",
        "ledger.sqlite",
        "sqlite://",
        "sqlite:///:memory:",
        "sqlite:///relative/ledger.sqlite",
        f"mysql://ann:{PASSWORD}@127.0.0.1/fleet",
        f"postgresql://ann:{PASSWORD}/fleet",
        f"postgresql://ann:p@{PASSWORD}@127.0.0.1/fleet",
        f"postgresql://ann@127.0.0.1:1/fleet&password={PASSWORD}",
        f"postgresql://ann@127.0.0.1:1/fleet?sslmode=require?password={PASSWORD}",
        f"postgresql://127.0.0.1:1/fleet;password={PASSWORD}",
        f"postgresql://127.0.0.1:1/fleet?password=p@127.0.0.1:1/{PASSWORD}",
        f"host=127.0.0.1 password={PASSWORD}",
    ],
)
def test_a_url_that_is_not_understood_is_refused_and_not_quoted(url):
    with pytest.raises(LedgerError, match=r"^ledger_url") as refused:
        create_ledger(url)

    assert PASSWORD not in str(refused.value)


def test_the_default_is_in_the_state_directory_but_an_empty_url_is_not_the_default():
    templar = SimpleNamespace(template=lambda value: value)

    assert ledger_url({"gpufleet_state_dir": "/srv/fleet"}, templar) == "sqlite:////srv/fleet/ledger.sqlite"
    assert ledger_url({"ledger_url": ""}, templar) == ""
