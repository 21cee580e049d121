import json

import pytest

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Controls, Mark, Stage, TicketState
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._tickets.filing import sync_tickets
from lab.bmc.certificate import Certificate
from lab.trackers import SimulatedGitHub
from lab.trackers.jira import GATEWAY
from lab.trackers.jira_documents import refusal
from lab.trackers.service import Fault
from tests.support.tickets import write

HOUR = 3600


def said(desk):
    return [comment.text for comment in desk.issue.comments]


@pytest.mark.slow
def test_closures_are_read_in_few_requests_and_reading_files_nothing(desk):
    desk.want(*(f"gpu{number:03}" for number in range(1, 13)))
    desk.run()
    desk.server.close(desk.server.issues[0].reference)
    desk.want("gpu099")
    desk.clock.sleep(HOUR)
    desk.server.requests.clear()

    synced = sync_tickets(desk.ledger, desk.tracker(), desk.clock, only_read=True)

    assert len(synced.done) == 1
    assert (desk.ticket().state, desk.ticket().closed_at) == (TicketState.CLOSED, desk.clock())
    assert len(desk.server.requests) <= 3
    assert len(desk.server.issues) == 12


def test_a_failed_retest_reopens_the_ticket_and_a_lagging_search_does_not_close_it_again(desk):
    desk.want("gpu001")
    desk.run()
    desk.server.close(desk.issue.reference)
    desk.run(after=HOUR)
    desk.change_ticket(wanted_state=TicketState.OPEN, comments=("The same GPU came back.",))

    desk.run()
    desk.run()

    ticket = desk.ticket()
    assert desk.issue.is_open
    assert (ticket.state, ticket.wanted_state, ticket.closed_at) == (TicketState.OPEN, None, None)
    assert len(said(desk)) == 2
    assert "The same GPU came back." in said(desk)[0]
    assert "safe to power off" in said(desk)[1]


def test_a_ticket_is_closed_when_its_fault_is_gone(desk):
    desk.want("gpu001")
    desk.run()
    desk.change_case(stage=Stage.CLOSED, closed_at=desk.clock())
    desk.change_ticket(wanted_state=TicketState.CLOSED)

    desk.run()

    assert not desk.issue.is_open
    assert (desk.ticket().state, desk.ticket().wanted_state) == (TicketState.CLOSED, None)
    assert "do not power off" in said(desk)[-1]


def test_jira_gets_a_resolution_where_closing_demands_one(jira_desk):
    jira_desk.server.resolutions = ("Won't Do", "Done")
    jira_desk.want("gpu001")
    jira_desk.run()
    jira_desk.change_ticket(wanted_state=TicketState.CLOSED)

    assert jira_desk.run().problems == []
    assert not jira_desk.issue.is_open
    assert any(b'"resolution": {"name": "Done"}' in request.body for request in jira_desk.server.requests)


@pytest.mark.parametrize(("settings", "transition"), [({}, "41"), ({"close_transition": "cancel"}, "31")])
def test_a_repair_is_closed_as_done_and_not_as_cancelled_unless_the_site_says_so(jira_desk, settings, transition):
    jira_desk.want("gpu001")
    jira_desk.run()
    jira_desk.change_ticket(wanted_state=TicketState.CLOSED)

    assert jira_desk.run(**settings).problems == []
    [closing] = [request for request in jira_desk.server.requests if b'"transition"' in request.body]
    assert json.loads(closing.body)["transition"] == {"id": transition}


def test_a_sites_own_resolutions_are_not_guessed_at(jira_desk):
    jira_desk.server.resolutions = ("Declined", "Repaired")
    jira_desk.want("gpu001")
    jira_desk.run()
    jira_desk.change_ticket(wanted_state=TicketState.CLOSED)

    assert "tickets_resolution" in jira_desk.run().problems[0]
    assert jira_desk.run(resolution="Repaired").problems == []
    assert not jira_desk.issue.is_open


def test_a_ticket_that_is_filed_through_atlassians_gateway_links_to_the_site(desk_for, jira_cloud):
    jira_cloud.has_scoped_token = True
    desk = desk_for(jira_cloud)
    desk.want("gpu001")

    assert desk.run().problems
    assert desk.run(url=jira_cloud.url + GATEWAY).problems == []
    assert desk.ticket().url == f"{jira_cloud.url}/browse/{desk.issue.reference}"


def test_a_fault_that_went_before_it_was_filed_gets_no_ticket(desk):
    desk.want("gpu001")
    desk.change_ticket(wanted_state=TicketState.CLOSED, comments=("It is gone.",))

    desk.run()

    assert (desk.server.requests, desk.ticket().state) == ([], TicketState.CLOSED)


def test_a_wish_to_reopen_that_comes_while_we_close_still_stands(files_desk):
    files_desk.want("gpu001")
    files_desk.run()
    files_desk.change_ticket(wanted_state=TicketState.CLOSED)
    tracker = files_desk.tracker()
    tracker.set_open = lambda *_: files_desk.change_ticket(wanted_state=TicketState.OPEN)

    sync_tickets(files_desk.ledger, tracker, files_desk.clock)

    assert files_desk.ticket().wanted_state is TicketState.OPEN


@pytest.mark.slow
def test_a_comment_whose_reply_was_lost_is_found_on_a_later_page(desk):
    desk.server.page_size = 2
    desk.want("gpu001")
    desk.run()
    for number in range(4):
        desk.server.comment(desk.issue.reference, f"A person's remark {number}")
    desk.change_ticket(comments=("Still broken.",))
    desk.server.plant(Fault.LOST_REPLY, on="POST .*/comment", times=1)

    assert desk.run().problems
    desk.run()

    assert (len(said(desk)), desk.ticket().comments_sent) == (5, 1)


def test_safe_to_power_off_is_said_only_while_it_is_true(desk):
    desk.want("gpu001", is_idle=False)
    desk.run()
    assert "safe to power off" not in desk.issue.text

    for change in ({"is_idle": True}, {}, {"stage": Stage.RETESTING}):
        desk.change_case(**change)
        desk.run()

    assert ["gpu001 is drained, safe to power off" in text for text in said(desk)] == [True, False]
    assert "do not power off" in said(desk)[1]


def test_a_pause_stops_filing(desk):
    desk.want("gpu001")
    write(desk.ledger, controls=Controls(pause=Mark(0, "ada", "audit")))

    assert "paused" in desk.run().skipped
    assert desk.server.requests == []


@pytest.mark.parametrize(("content", "why"), [(b"x" * 2000, "The limit is"), (None, "cannot be read")])
@pytest.mark.slow
def test_a_bundle_that_cannot_be_attached_is_named_once(jira_desk, tmp_path, content, why):
    bundle = tmp_path / "bundle.tar.gz"
    if content:
        bundle.write_bytes(content)
    jira_desk.server.largest_attachment = 1000
    jira_desk.want("gpu001", bundle=str(bundle))

    assert jira_desk.run().problems == jira_desk.run().problems == []

    assert [why in text for text in said(jira_desk)] == [True]


def test_github_is_told_where_a_bundle_lies_that_came_later(desk_for, github):
    desk = desk_for(github)
    desk.want("gpu001")
    desk.run()
    desk.change_case(bundle="/srv/bundles/gpu001.tar.gz")

    desk.run()
    desk.run()

    assert ["/srv/bundles/gpu001.tar.gz" in text for text in said(desk)] == [True]


@pytest.mark.slow
def test_a_field_that_the_project_demands_is_named_and_can_be_given(jira_desk):
    jira_desk.server.required_fields = ("components",)
    jira_desk.want("gpu001")

    assert "components" in jira_desk.run().problems[0]
    assert jira_desk.run(fields={"components": [{"name": "GPUs"}]}).problems == []
    assert len(jira_desk.server.issues) == 1


@pytest.mark.slow
def test_a_project_without_labels_gets_its_ticket_all_the_same(jira_desk):
    serve = jira_desk.server.serve

    def serve_without_labels(request):
        if b'"labels":' in request.body:
            return refusal(400, labels="Field 'labels' cannot be set. It is not on the appropriate screen.").reply
        return serve(request)

    jira_desk.server.serve = serve_without_labels
    jira_desk.want("gpu001")

    assert jira_desk.run().problems == jira_desk.run(after=HOUR).problems == []
    assert (jira_desk.issue.labels, jira_desk.ticket().state) == ([], TicketState.OPEN)


@pytest.mark.slow
def test_a_ticket_that_cannot_be_reopened_holds_up_no_other(jira_desk):
    jira_desk.want("gpu001")
    jira_desk.run()
    jira_desk.server.close(jira_desk.issue.reference)
    jira_desk.change_ticket(wanted_state=TicketState.OPEN)
    jira_desk.want("gpu002")

    jira_desk.run(reopen_transition="Resurrect")

    assert "Reopen it yourself" in jira_desk.ticket().problem
    assert jira_desk.ticket("gpu002").state is TicketState.OPEN


@pytest.mark.slow
def test_github_enterprise_is_used_only_once_its_certificate_is_trusted(desk_for, clock, tmp_path):
    certificate, server = Certificate("github", "127.0.0.1"), SimulatedGitHub(clock)
    (tmp_path / "ca.pem").write_text(certificate.pem)
    server.start(tls=certificate.context)
    try:
        desk = desk_for(server)
        desk.want("gpu001")

        assert "is not trusted" in desk.run(url=f"{server.url}/api/v3").problems[0]
        assert server.requests == []
        assert desk.run(url=f"{server.url}/api/v3/", ca_path=str(tmp_path / "ca.pem")).problems == []
        assert len(server.issues) == 1
    finally:
        server.stop()
