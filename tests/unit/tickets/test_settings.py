from pathlib import Path
from types import SimpleNamespace

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._tickets.api import Timer
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._tickets.choice import tracker_for
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._tickets.digest.delivery import channels_for
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._tickets.settings import (
    DigestSettings,
    TicketSettings,
    read_settings,
)

TEMPLAR = SimpleNamespace(template=lambda value: value)
MAIL = {"digest_email_to": "a@example.com", "digest_email_from": "b@example.com", "digest_smtp_host": "localhost"}


@pytest.mark.parametrize(
    ("variables", "why"),
    [
        ({"tickets_tokn": "hunter2"}, "Did you mean tickets_token"),
        ({"tickets_tracker": "jira"}, "tickets_tracker must be one of markdown, jira_cloud"),
        ({"tickets_tracker": "jira_cloud", "tickets_token": ""}, "tickets_username and tickets_token"),
        ({"tickets_tracker": "github", "tickets_project": "OPS", "tickets_token": "hunter2"}, "OWNER/REPOSITORY"),
        ({"tickets_project": "OPS"}, "tickets_tracker does not say"),
        ({"tickets_project": 'OPS" OR "'}, "tickets_project must be"),
        ({"tickets_token": "hunter2\nHost: x"}, "tickets_token must be"),
        ({"tickets_url": "https://ada:hunter2@localhost"}, "without a user name"),
        ({"tickets_fields": {"labels": ["gpu"]}}, "tickets_fields cannot set labels. Use tickets_labels"),
        ({"tickets_fields": {"description": "See the wiki"}}, "tickets_fields cannot set description"),
        ({"tickets_timeout": 0}, "more than 0"),
        ({"tickets_validate_certs": "flase"}, "true or false"),
        ({"digest_slack_url": "localhost/hunter2"}, "digest_slack_url must be a URL"),
        ({"digest_slack_url": "https://localhost\\services\\hunter2"}, "digest_slack_url must be a URL"),
        ({"digest_webhook_url": "https://[localhost/hunter2"}, "digest_webhook_url must be a URL"),
        ({"digest_webhook_url": "https://localhost../hunter2"}, "digest_webhook_url must be a URL"),
        ({"digest_email_to": "a@example.com"}, "needs all of"),
        ({**MAIL, "digest_email_to": "a@example.com, b@example.com"}, "not one e-mail address"),
        ({**MAIL, "digest_smtp_password": "hunter2"}, "go together"),
        (
            {**MAIL, "digest_smtp_username": "a", "digest_smtp_password": "hunter2", "digest_smtp_starttls": "no"},
            "never sent in the clear",
        ),
    ],
)
def test_a_wrong_setting_is_refused_without_repeating_a_secret(variables, why):
    def read_all():
        tracker_for(read_settings(TicketSettings, "tickets", variables, TEMPLAR), Path(), Timer())
        channels_for(read_settings(DigestSettings, "digest", variables, TEMPLAR), Timer())

    with pytest.raises(FleetError, match=why) as refusal:
        read_all()

    assert "hunter2" not in str(refusal.value)
