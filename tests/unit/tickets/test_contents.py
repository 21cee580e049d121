import html
import json
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import (
    Attempt,
    Case,
    Outcome,
    Purpose,
    Stage,
    Ticket,
    TicketState,
    Work,
)
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._tickets.markup.document import Block, Style, clean
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._tickets.markup.jira import render_adf, render_wiki
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._tickets.markup.markdown import render_markdown
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._tickets.status_line import says_open
from tests.support.ledgers import cable
from tests.support.tickets import XID_79, write

SIGNS = [
    *"*_`~#@[]()<>!|\\{}^+-=&:;.\"' 1ax",
    " ",
    "```",
    "{noformat}",
    "http://a.io",
    "www.a.io",
    "h1.",
    "Status: done",
]
ODD_LINES = st.lists(st.sampled_from(SIGNS), max_size=12).map(lambda signs: clean("".join(signs), 200)).filter(bool)


def test_a_servers_ticket_has_all_that_a_technician_needs(files_desk):
    files_desk.want("gpu001", bundle="/srv/bundles/gpu001.tar.gz")
    old = Case("old", "TAG-gpu001", Purpose.REPAIR, Stage.CLOSED, 0, 0, "Xid 48", ticket="old", closed_at=1.79e9)
    earlier = Ticket("old", ("old",), "gpu001: Xid 48", "", 1.79e9, TicketState.CLOSED, "OPS-3")
    write(files_desk.ledger, cases=[old], tickets=[earlier])

    files_desk.run()

    text = files_desk.file.read_text().replace("`", "")
    expected = [
        "Requested: Replace the GPU in slot 7.",
        "gpu001 is drained, safe to power off.",
        "Contact: Ada, +1 555 0100",
        "First seen: 2027-01-15 07:00 UTC",
        "Last seen: 2027-01-15 08:00 UTC",
        "Service tag: TAG-gpu001",
        "Place: rack r07, U12",
        "Model: PowerEdge XE9680",
        XID_79.message,
        XID_79.evidence[0],
        "Serial of GPU slot 7 (0000:18:00.0): 1654923008841, GPU-5f1c",
        "2027-01-15 07:30 UTC: reboot, done.",
        "retest, failed. Xid 79 is back.",
        "OPS-3 (closed): gpu001: Xid 48",
        "/srv/bundles/gpu001.tar.gz",
    ]
    assert [words for words in expected if words not in text] == []
    assert "GPU slot 7 (0000:18:00.0)" in text.partition("## Server")[0]
    assert "Serial of GPU slot 8" not in text


@pytest.mark.parametrize(("seen_at", "is_back"), [(30, True), (10, False)])
def test_a_vendor_is_told_whether_the_fault_outlasted_the_reboot(files_desk, seen_at, is_back):
    reboot = Attempt(Work.REBOOT, 10, outcome=Outcome.DONE, ended_at=20, detail="It is rebooting.")
    files_desk.want("gpu001", attempts=(reboot,), last_seen_at=seen_at)

    files_desk.run()

    assert ("a fault was seen again after that" in files_desk.file.read_text()) is is_back
    assert "It is rebooting" not in files_desk.file.read_text()


def test_a_ticket_that_a_later_case_took_over_is_still_about_one_server(files_desk):
    files_desk.want("gpu001")
    old = Case("old", "TAG-gpu001", Purpose.REPAIR, Stage.CLOSED, 0, 0, "Xid 79", ticket="gpu001", closed_at=1.79e9)
    write(files_desk.ledger, cases=[old])
    files_desk.change_ticket(cases=("old", "case-gpu001"))

    files_desk.run()

    assert "gpu001 is drained, safe to power off.**" in files_desk.file.read_text()


def test_a_drained_host_that_may_still_run_something_is_to_be_checked_first(files_desk):
    files_desk.want("gpu001", is_seen_out=True, is_idle=False)

    files_desk.run()

    assert "not known to be idle. Do not power off before you have checked." in files_desk.file.read_text()


def test_an_incident_lists_its_hosts_and_says_which_are_safe(files_desk):
    files_desk.want("gpu001", "gpu002", ticket="rack")
    files_desk.want("gpu003", ticket="rack", is_idle=False)
    for name in ("gpu001", "gpu002", "gpu003"):
        files_desk.change_ticket(name, state=TicketState.CLOSED)
    cases = ("case-gpu001", "case-gpu002", "case-gpu003")
    write(files_desk.ledger, tickets=[Ticket("rack", cases, "Rack r07: 3 hosts", "Check the rack's power.", 0)])

    files_desk.run()

    text = files_desk.file.read_text().replace("`", "")
    assert "gpu[001-002] are drained, safe to power off. Do not power off any other." in text
    assert "gpu003 (TAG-gpu003, PowerEdge XE9680, rack r07, U12): Xid 79" in text
    assert text.count("Fault: Xid 79") == 1


def cable_case(cable, **fields):
    return Case(cable.name, cable.serial, Purpose.REPAIR, Stage.WAITING, 0, 0, "symbol errors", ticket="t", **fields)


@pytest.mark.parametrize(("outcome", "is_safe"), [(Outcome.DONE, True), (Outcome.REFUSED, False)])
def test_a_cable_is_safe_to_unplug_only_once_it_is_isolated(files_desk, outcome, is_safe):
    case = cable_case(cable(), attempts=(Attempt(Work.ISOLATE, 0, outcome=outcome),))
    ticket = Ticket("t", (case.id,), "Cable", "Clean it.", 0)
    write(files_desk.ledger, subjects=[cable()], cases=[case], tickets=[ticket])

    files_desk.run()

    text = files_desk.file.read_text()
    assert ("is isolated, safe to unplug" in text) is is_safe
    assert "- Serial: MT2301\n" in text
    assert "One end: leaf1 port 1/1 (rack r07, U40)" in text


def test_an_incident_of_cables_gives_the_serial_and_both_places_of_each(files_desk):
    cables = [cable(1), cable(2)]
    cases = list(map(cable_case, cables))
    ticket = Ticket("t", tuple(case.id for case in cases), "Switch", "Check it.", 0)
    write(files_desk.ledger, subjects=cables, cases=cases, tickets=[ticket])

    files_desk.run()

    assert "leaf1 port 2/1 (rack r07, U40) to spine2 port 3/2 (rack n1, U9), MT2302" in files_desk.file.read_text()


def test_the_ticket_of_a_host_with_a_bad_link_gives_that_cables_serial(files_desk):
    bad, other = cable(1, host="gpu001"), cable(2, host="gpu001")
    write(files_desk.ledger, subjects=[bad, other])
    files_desk.want("gpu001", faults=(replace(XID_79, component=bad.name),))

    files_desk.run()

    assert "Serial of the cable: MT2301" in files_desk.file.read_text()
    assert "MT2302" not in files_desk.file.read_text()


def test_a_ticket_that_is_filed_late_or_again_asks_for_what_is_needed_now(files_desk):
    files_desk.want("gpu001", request="Restore the power.")

    files_desk.run()

    assert "Requested: Restore the power." in files_desk.file.read_text()


@pytest.mark.slow
def test_the_longest_ticket_still_fits_and_keeps_its_request(desk):
    noise = "\U0001f525{|\udc80 \x1b[31m" * 300
    faults = tuple(replace(XID_79, code=f"Xid {n}", message=noise, evidence=[noise] * 25) for n in range(10))
    desk.want("gpu001", faults=faults)
    desk.change_ticket(title=noise, comments=(noise * 30,))

    assert desk.run().problems == []
    assert "Requested: Replace the GPU in slot 7." in desk.issue.text
    assert "\x1b" not in desk.issue.text + desk.issue.title
    assert len(desk.issue.comments) == 1


@pytest.mark.parametrize(
    "fault",
    [
        replace(XID_79, evidence=["mount -o user=a,password=hunter2"]),
        replace(XID_79, evidence=['{"api_key": "hunter2"}', "curl -H Authorization: Bearer hunter2"]),
        replace(XID_79, message="https://ada:hunter2@mirror/ does not answer"),
        replace(XID_79, check="gpu_leftovers", evidence=["python train.py -k hunter2"]),
        replace(XID_79, check="site_script", code="critical", component="node", evidence=["usage: x hunter2"]),
    ],
)
def test_a_secret_in_a_hosts_words_stays_out(files_desk, fault):
    files_desk.want("gpu001", faults=(fault,))

    files_desk.run()

    assert "hunter2" not in files_desk.file.read_text()


@pytest.mark.parametrize(
    "fault", [replace(XID_79, evidence=["hunter2 is hot"]), replace(XID_79, message="hunter2 is hot")]
)
def test_the_same_word_gets_in_where_nothing_marks_it_as_a_secret(files_desk, fault):
    files_desk.want("gpu001", faults=(fault,))

    files_desk.run()

    assert "hunter2 is hot" in files_desk.file.read_text()


@given(ODD_LINES, st.sampled_from([Style.PARAGRAPH, Style.LIST, Style.HEADING]))
def test_text_stays_text_in_markdown(line, style):
    markdown = render_markdown([Block(style, [line]), Block(Style.CODE, [line])])

    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)

    (inline,) = (token.children for token in tokens if token.type == "inline")
    assert {token.type for token in inline} <= {"text", "code_inline"}
    assert "".join(token.content for token in inline) == line
    assert not re.search(r"@|#|://|www\.", "".join(token.content for token in inline if token.type == "text"))
    assert tokens[-1].content == f"{line}\n"
    assert says_open(f"Status: open\n\n{markdown}", "ticket.md")


@given(ODD_LINES)
def test_text_stays_text_in_jiras_markups(line):
    wiki = render_wiki([Block(Style.PARAGRAPH, [line])])

    assert html.unescape(wiki) == line
    assert not re.search(r"[][{}|!*^~+#\\<>@]|://|www\.|^h1\.|:\)|\(x\)|(^| )[-_]", re.sub(r"&#\d+;", "a", wiki))
    assert render_wiki([Block(Style.CODE, [line])]).count("{noformat}") == 2
    assert json.loads(render_adf([Block(Style.CODE, [line])]))["content"][0]["content"][0]["text"] == line
