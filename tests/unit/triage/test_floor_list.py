import csv

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._triage.floor_list import FloorList, Visit


def visit(host, rack="r1", unit=1, evidence="It is off."):
    return Visit(
        rack, unit, host, "7XK2M93", "no_power", "Plug it in.", evidence, "", None, None, "2026-03-02T10:15:00Z"
    )


def update(floor_list, *visits, keep=()):
    floor_list.update({each.host: each for each in visits}, lambda earlier: earlier.host in keep)
    with floor_list.csv_path.open(encoding="utf-8-sig", newline="") as rows:
        return list(csv.DictReader(rows))


def test_the_list_goes_rack_by_rack_and_unit_by_unit(tmp_path):
    visits = [visit("a", None, None), visit("b", "r10", 1), visit("c", "r2", 10), visit("d", "r2", 9)]

    assert [row["host"] for row in update(FloorList(tmp_path), *visits)] == ["d", "c", "b", "a"]


def test_a_later_run_keeps_the_servers_that_it_has_not_proven(tmp_path):
    update(FloorList(tmp_path), visit("mended"), visit("outside-the-limit"), visit("worse"))

    rows = update(FloorList(tmp_path), visit("worse", evidence="It smokes."), keep={"outside-the-limit", "worse"})

    assert {row["host"]: row["evidence"] for row in rows} == {"outside-the-limit": "It is off.", "worse": "It smokes."}


def test_what_a_server_says_cannot_become_a_formula(tmp_path):
    (row,) = update(FloorList(tmp_path), visit("a", rack="=1+1", evidence='=HYPERLINK("http://a","b")'))

    assert (row["rack"], row["evidence"]) == ("'=1+1", '\'=HYPERLINK("http://a","b")')


def test_a_fleet_without_faults_gets_no_list(tmp_path):
    FloorList(tmp_path).update({}, keep=bool)

    assert not (tmp_path / "reports").exists()
