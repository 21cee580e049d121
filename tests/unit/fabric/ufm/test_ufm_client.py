import base64
import json

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.model import End
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.ufm.client import (
    NoDataError,
    RefusedError,
    UfmClient,
    UnavailableError,
)
from ansible_collections.gpufleet.cluster.plugins.module_utils._fabric.ufm.ports import (
    PortNames,
    isolate,
    isolated_ports,
    restore,
)
from tests.support.ufm_replies import PASSWORD, unhealthy

LOGIN = base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
LEAF, SPINE = End("0x0002c9030060dc20", 10), End("0xa100000000000001", 3)
UNHEALTHY = "/app/unhealthy_ports"
NAMES = PortNames()


@pytest.mark.parametrize("suffix", ["", "/", "/ufmRest", "/ufm_web/#/dashboard"])
@pytest.mark.parametrize(
    ("options", "target", "header"),
    [({}, "/ufmRest/x", f"Basic {LOGIN}"), ({"token": "t0ken\n"}, "/ufmRestV3/x", "Basic t0ken")],
)
def test_the_prefix_follows_the_way_of_logging_in(ufm, suffix, options, target, header):
    ufm.replies["/x"] = []

    assert UfmClient(ufm.connection(url=ufm.url + suffix, **options)).read_list("/x") == []
    request = ufm.requests[0][3]
    assert (request.path, request.headers["Authorization"]) == (target, header)


@pytest.mark.parametrize("reply", [{}, [{}], (200, "", {}), (200, "null", {}), {"error": "busy"}])
def test_an_empty_reply_is_not_an_empty_list(ufm, client, reply):
    ufm.replies["/x"] = reply

    with pytest.raises(NoDataError):
        client.read_records("/x")


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((200, "\n<!DOCTYPE html><title>Sign in</title>", {}), "a web page"),
        ((302, "", {"Location": "/login?next=/x"}), "refused the username and password"),
        ((401, "<html>", {}), "refused the username and password"),
        ((301, "", {"Location": "https://ufm.example.org/ufmRest/x"}), "redirects to https://ufm.example.org. "),
        ((403, "", {}), "administrator"),
    ],
)
def test_a_login_page_or_a_redirect_is_no_answer_to_a_read_or_a_write(ufm, client, reply, words):
    ufm.replies["/x"] = ufm.replies["PUT /x"] = reply

    with pytest.raises(FleetError, match=words):
        client.read("/x")
    with pytest.raises(FleetError, match=words):
        client.write("PUT", "/x", {})


def test_an_error_that_repeats_the_login_is_shown_without_it(ufm, client):
    ufm.replies["/x"] = (400, f"bad {PASSWORD} in Basic {LOGIN} \x1b[2J {json.dumps(PASSWORD)}", {})

    with pytest.raises(RefusedError) as refused:
        client.read("/x")

    assert str(refused.value) == 'UFM answered GET /x with 400: bad ******** in Basic ******** [2J "********".'


def test_a_read_is_tried_again_and_a_write_is_not(ufm, client):
    answers = iter([(503, "", {}), [1]])
    ufm.replies |= {"/x": lambda _: next(answers), "PUT /x": (503, "", {})}

    assert client.read_list("/x") == [1]
    with pytest.raises(UnavailableError):
        client.write("PUT", "/x", {})
    assert len(ufm.writes) == 1


def test_the_html_with_which_an_action_is_taken_is_no_web_page(ufm, client):
    ufm.replies["POST /actions"] = (202, "<a>here</a>", {"Location": "/ufmRest/jobs/7"})

    assert client.write("POST", "/actions", {}).status == 202


def test_an_adapters_port_is_named_by_its_own_guid():
    adapter = End("0xf452140300383a00", 2)
    names = PortNames({adapter: "0xf452140300383a02"})

    assert [names.name(adapter), names.name(LEAF)] == ["f452140300383a02_2", "0002c9030060dc20_10"]
    assert [names.end("F452140300383A02_2"), names.end("0002c9030060dc20_10")] == [adapter, LEAF]


def test_an_isolation_is_found_under_both_of_its_ends_and_not_made_twice(ufm, client):
    ufm.replies[UNHEALTHY] = [unhealthy(SPINE, LEAF, "MANUAL"), unhealthy(LEAF, SPINE, "FLAPPING")]

    found = isolated_ports(client, NAMES)

    assert found[LEAF] == found[SPINE] == (SPINE, LEAF, ("MANUAL",))
    assert isolate(client, NAMES, [LEAF]) == ufm.writes == []


def test_a_port_that_the_manager_only_reports_is_still_isolated(ufm, impatient_client):
    conditions = ["FLAPPING"]
    ufm.replies |= {UNHEALTHY: [unhealthy(SPINE, LEAF, conditions)], f"PUT {UNHEALTHY}": {}}
    with pytest.raises(FleetError, match="does not list as isolated"):
        isolate(impatient_client, NAMES, [LEAF])

    ufm.replies[f"PUT {UNHEALTHY}"] = lambda _: conditions.append("MANUAL")

    assert isolate(impatient_client, NAMES, [LEAF]) == [LEAF]


def test_an_isolation_whose_reply_is_lost_is_read_back_and_not_sent_again(ufm, client):
    ufm.replies[UNHEALTHY] = listed = []
    ufm.replies[f"PUT {UNHEALTHY}"] = lambda _: listed.append(unhealthy(SPINE, LEAF))

    assert isolate(client, NAMES, [LEAF]) == [LEAF]
    body = {"ports": ["0002c9030060dc20_10"], "ports_policy": "UNHEALTHY", "action": "isolate"}
    assert ufm.writes == [("PUT", UNHEALTHY, body)]


def test_a_port_is_restored_although_the_manager_goes_on_reporting_it(ufm, impatient_client):
    conditions = ["FLAPPING", "MANUAL"]
    ufm.replies[UNHEALTHY] = [unhealthy(SPINE, LEAF, conditions)]
    ufm.replies[f"PUT {UNHEALTHY}"] = lambda _: conditions.remove("MANUAL")

    assert restore(impatient_client, NAMES, [LEAF]) == [LEAF]
    assert len(ufm.writes) == 1


def test_undoing_an_isolation_that_never_came_about_changes_nothing_on_a_reported_port(ufm, impatient_client):
    ufm.replies |= {UNHEALTHY: [unhealthy(SPINE, LEAF, ["FLAPPING"])], f"PUT {UNHEALTHY}": {}}

    assert restore(impatient_client, NAMES, [LEAF]) == []
    assert ufm.writes[0][2] == {"ports": [NAMES.name(LEAF)], "ports_policy": "HEALTHY"}


def test_a_port_that_the_manager_took_out_by_itself_is_restored(ufm, impatient_client):
    ufm.replies[UNHEALTHY] = listed = [unhealthy(SPINE, LEAF, ["FLAPPING"])]
    ufm.replies[f"PUT {UNHEALTHY}"] = lambda _: listed.clear()

    assert restore(impatient_client, NAMES, [LEAF]) == [LEAF]


@pytest.mark.parametrize(("change", "listed"), [(isolate, []), (restore, [unhealthy(SPINE, LEAF)])])
def test_a_change_that_ufm_takes_and_does_not_show_is_an_error(ufm, impatient_client, change, listed):
    ufm.replies |= {UNHEALTHY: listed, f"PUT {UNHEALTHY}": {}}

    with pytest.raises(FleetError, match="as isolated: 0002c9030060dc20_10"):
        change(impatient_client, NAMES, [LEAF])


def test_a_link_that_was_isolated_from_its_other_end_is_restored(ufm, impatient_client):
    ufm.replies[UNHEALTHY] = listed = [unhealthy(SPINE, LEAF)]

    def mark(body):
        if body["ports"] == [NAMES.name(SPINE)]:
            listed.clear()
        return {}

    ufm.replies[f"PUT {UNHEALTHY}"] = mark

    assert restore(impatient_client, NAMES, [LEAF]) == [LEAF]
    assert listed == []
