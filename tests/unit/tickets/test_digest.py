import socket

import pytest

from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.ledger import open_ledger
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._ledger.records import Controls, Entry, Event, Mark
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._tickets.api import Timer
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._tickets.digest.delivery import (
    channels_for,
    send_digests,
)
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._tickets.settings import DigestSettings
from lab.bmc.certificate import Certificate
from lab.trackers import SimulatedSmtp
from lab.trackers.jira_documents import refusal
from lab.trackers.service import Fault
from tests.support.tickets import write


@pytest.fixture
def happen(ledger, clock):
    def record(text, *names, what="drain", is_news=True, **data):
        events = [Event(clock(), Entry.RESULT, what, text, name, name, data=data, is_news=is_news) for name in names]
        write(ledger, events=events)

    return record


@pytest.fixture
def send(ledger, clock):
    def run(**settings):
        channels = channels_for(DigestSettings(**settings), Timer(clock, clock.sleep))
        return send_digests(ledger, channels, "Hall 2", clock)

    return run


def mail_settings(smtp, **others):
    addresses = {"email_to": ["ops@example.com"], "email_from": "Fleet <fleet@example.com>"}
    return {**addresses, "smtp_host": smtp.host, "smtp_port": smtp.port, **others}


def test_news_is_sent_once_and_nothing_without_news(happen, send, webhook):
    happen("Looked.", "gpu001", is_news=False)
    send(webhook_url=webhook.hook_url)
    happen("Drained.", "gpu001", "gpu002", "gpu003")

    send(webhook_url=webhook.hook_url)
    send(webhook_url=webhook.hook_url)

    assert [message["lines"] for message in webhook.messages] == [["gpu[001-003]: Drained."]]


def test_a_channel_that_was_down_catches_up_by_itself_even_days_later(happen, send, slack, webhook, clock):
    both = {"slack_url": slack.hook_url, "webhook_url": webhook.hook_url}
    webhook.plant(Fault.DOWN, times=1)
    happen("Drained.", "gpu001")
    assert "webhook waits" in send(**both).problems[0]
    clock.sleep(3 * 86400)
    happen("Healed.", "gpu001")

    sent = send(**both).sent

    assert ("Drained." in sent["webhook"], "Drained." in sent["slack"]) == (True, False)
    assert (len(webhook.messages), len(slack.messages)) == (1, 2)


def test_a_new_channel_is_spared_the_history(happen, send, webhook, clock):
    happen("Drained.", "gpu001")
    clock.sleep(3 * 86400)

    assert send(webhook_url=webhook.hook_url).sent == {}


def test_two_runs_at_once_send_one_digest(happen, send, webhook, ledger_url):
    happen("Drained.", "gpu001")

    with open_ledger(ledger_url) as other, other.locked(0, "digest"):
        assert send(webhook_url=webhook.hook_url).sent == {}
    send(webhook_url=webhook.hook_url)

    assert len(webhook.messages) == 1


@pytest.mark.slow
def test_a_tripped_breaker_leads_and_a_whole_fleet_fits_slack(happen, send, slack, ledger):
    write(ledger, controls=Controls(breaker=Mark(0, "gpufleet", "6 hosts failed within an hour")))
    faults = [
        Event(2e9, Entry.EVIDENCE, "fault", f"{n} errors.", f"S{n}", f"gpu{n:03}", is_news=True) for n in range(511)
    ]
    others = [Event(2e9, Entry.RESULT, f"kind {n}", "&" * 900, "S1", "gpu001", is_news=True) for n in range(100)]
    write(ledger, events=[*faults, *others])

    lines = send(slack_url=slack.hook_url).sent["slack"].splitlines()

    assert slack.messages[0]["text"] == lines[0] == "Hall 2: THE BREAKER IS TRIPPED"
    assert "6 hosts failed within an hour" in lines[2]
    assert lines[4].startswith("gpu[000-510]: ")
    assert "more lines" in lines[-1]


def test_a_digest_that_is_too_long_for_slack_is_cut_and_says_so(happen, send, slack):
    for number in range(40):
        happen("A long story. " * 40, "gpu001", what=f"kind {number}")

    assert send(slack_url=slack.hook_url).problems == []
    assert slack.messages[0]["blocks"][-1]["text"]["text"].endswith("And more. status.yml has the history.")


def test_a_hosts_words_stay_text_in_slack_and_only_tickets_are_links(happen, send, slack):
    happen("<!channel> *now* <https://a.example|here>", "gpu001")
    happen("Filed ticket OPS-1.", "gpu001", what="ticket", reference="OPS-1", url="https://jira.example/browse/OPS-1")

    send(slack_url=slack.hook_url)

    _, words, links = (block["text"] for block in slack.messages[0]["blocks"])
    assert (words["type"], "<" in words["text"]) == ("plain_text", False)
    assert links["text"] == "<https://jira.example/browse/OPS-1|OPS-1>"


def test_slacks_rate_limit_is_waited_out(happen, send, slack):
    for name in ("gpu001", "gpu002"):
        happen("Drained.", name)
        send(slack_url=slack.hook_url)

    assert slack.statuses == [200, 429, 200]


def test_a_refusal_names_the_cause_and_not_the_secret_address(happen, send, slack):
    slack.is_archived = True
    happen("Drained.", "gpu001")

    (problem,) = send(slack_url=slack.hook_url).problems

    assert "channel_is_archived. Check digest_slack_url." in problem
    assert "slack-secret" not in problem


def test_mail_goes_over_starttls_to_a_trusted_server_only(happen, send, tmp_path):
    certificate = Certificate("mail", "127.0.0.1")
    (tmp_path / "ca.pem").write_text(certificate.pem)
    happen("Drained.\r\nBcc: x@example.com", "gpü001")
    with SimulatedSmtp(("fleet", "mail-secret"), certificate.context) as smtp:
        settings = mail_settings(smtp, smtp_username="fleet", smtp_password="mail-secret")

        assert "is not trusted" in send(**settings).problems[0]
        assert send(**settings, ca_path=str(tmp_path / "ca.pem")).problems == []

    (mail,) = smtp.mails
    assert (mail.was_encrypted, mail.recipients, smtp.passwords_in_clear) == (True, ["ops@example.com"], 0)
    assert "gpü001: Drained." in mail.message.get_content()


def test_mail_is_not_sent_in_the_clear_unless_the_inventory_says_so(happen, send, smtp):
    happen("Drained.", "gpu001")

    assert "STARTTLS" in send(**mail_settings(smtp)).problems[0]
    assert send(**mail_settings(smtp, smtp_starttls=False)).problems == []
    assert len(smtp.mails) == 1


def test_one_bad_recipient_does_not_repeat_the_mail_to_the_others(happen, send, smtp):
    smtp.unknown_recipients = {"gone@example.com"}
    settings = mail_settings(smtp, smtp_starttls=False, email_to=["ops@example.com", "gone@example.com"])
    happen("Drained.", "gpu001")

    assert "gone@example.com" in send(**settings).problems[0]
    send(**settings)
    assert len(smtp.mails) == 1


def test_a_silent_mail_server_is_given_up(happen, send, smtp):
    happen("Drained.", "gpu001")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        delivery = send(**mail_settings(smtp, smtp_port=silent.getsockname()[1], timeout=0.05))

    assert "did not take the mail" in delivery.problems[0]


@pytest.mark.parametrize(("path", "echo"), [("/h/k3y9", "/h/k3y9"), ("/h?sig=long%2Bk3y9", "bad sig long+k3y9")])
def test_a_server_that_repeats_the_address_of_its_hook_does_not_get_it_shown(happen, send, webhook, path, echo):
    happen("Drained.", "gpu001")
    webhook.serve = lambda _: refusal(404, echo).reply

    (problem,) = send(webhook_url=webhook.url + path).problems

    assert "404: " in problem
    assert "k3y9" not in problem
