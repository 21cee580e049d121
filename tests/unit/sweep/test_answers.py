import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.commands import Completed
from ansible_collections.gpufleet.cluster.plugins.module_utils._node.health.result import Health
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._sweep.answers import read_checked, read_published
from ansible_collections.gpufleet.cluster.plugins.plugin_utils._sweep.problems import NoVerdictError, quoted, refused

NAMES = ["gpu001", "192.0.2.1"]
DOCUMENT = {
    "version": 1,
    "host": "gpu001",
    "boot_id": "this-boot",
    "checked_at": 1000.5,
    "expires_at": 1180.5,
    **Health({"gpu_count": "GPU count"}, ran=["gpu_count"]).to_dict(),
}


def said(**sections):
    return "".join(f"\n@gpufleet {name}\n{text}" for name, text in {**sections, "end": ""}.items())


def published(clock=1000, **changes):
    return said(verdict=json.dumps({**DOCUMENT, **changes}, indent=2), boot_id="this-boot", clock=clock)


def ended(stdout, stderr="", status=0):
    return Completed(("ssh",), status, stdout, stderr)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_valid_verdict_is_found_among_what_a_login_prints(newline):
    output = f'{{"motd": "no newline"{published()}logout }}'.replace("\n", newline)

    answer = read_published(ended(output), NAMES)

    assert (answer.document, answer.problem) == (DOCUMENT, None)


def test_a_host_without_the_program_has_nothing_published():
    assert read_published(ended(said()), NAMES) is None


@pytest.mark.parametrize(
    ("output", "code", "reason"),
    [
        (said(verdict="", missing="", boot_id="this-boot", clock=1000), "no verdict", "published no verdict"),
        (said(verdict="", unreadable="", boot_id="this-boot", clock=1000), "no verdict", "may not read"),
        (said(verdict="", boot_id="this-boot", clock=1000), "unreadable verdict", "damaged"),
        (said(verdict="[" * 100_000, boot_id="this-boot", clock=1000), "unreadable verdict", "damaged"),
        (published(expires_at="never"), "unreadable verdict", "damaged"),
        (published(version=2), "unreadable verdict", "Upgrade"),
        (published(clock=1181), "stale verdict", "expired"),
        (published(clock=100), "stale verdict", "future"),
        (published(boot_id="another"), "stale verdict", "reboot"),
        (published(clock=""), "stale verdict", "did not tell its time"),
    ],
    ids=range(10),
)
def test_a_verdict_that_does_not_hold_is_a_problem(output, code, reason):
    problem = read_published(ended(output), NAMES).problem

    assert problem[0] == code
    assert reason in problem[1]


@given(st.integers(0, len(published()) - len("d\n")))
def test_an_answer_that_was_cut_short_is_never_a_verdict(length):
    with pytest.raises(NoVerdictError):
        read_published(ended(published()[:length]), NAMES)


@given(st.dictionaries(st.sampled_from(["verdict", "boot_id", "clock", "python", "answer"]), st.text()), st.text())
def test_arbitrary_text_is_never_a_verdict(sections, stderr):
    answer = read_published(ended(said(**sections), stderr), NAMES)
    assert answer is None or answer.problem

    with pytest.raises(NoVerdictError):
        read_checked(ended(said(**sections), stderr), NAMES)


@pytest.mark.parametrize(
    ("done", "code", "reason"),
    [
        (ended("", "Welcome\nsudo: a password is required\n", 1), "no sudo", "(sudo: a password is required)"),
        (ended("", "/bin/sh: 1: exec: sudo: not found\n", 127), "no sudo", "not found"),
        (ended("", "lab is not in the sudoers file.\n", 1), "no sudo", "sudoers"),
        (ended("", "Sorry, user lab may not run sudo on gpu001.\n", 1), "no sudo", "sudo on the host)"),
        (ended("", "Segmentation fault\n", 139), "no verdict", "exit status 139: Segmentation fault"),
        (ended("\n@gpufleet python\n3.11\n@gpufleet started\n", "MemoryError\n", 1), "no verdict", "MemoryError"),
    ],
)
def test_checks_that_gave_no_verdict_say_why(done, code, reason):
    with pytest.raises(NoVerdictError) as caught:
        read_checked(done, NAMES)

    assert caught.value.code == code
    assert reason in str(caught.value)


@pytest.mark.parametrize(
    ("template", "code"),
    [
        ("ssh: connect to host {address} port 22: No route to host", "unreachable"),
        ("ssh: connect to host {address} port 22: Connection refused", "unreachable"),
        ("ssh: Could not resolve hostname {name}: Name or service not known", "unreachable"),
        ("Connection timed out during banner exchange\nConnection to {resolved} port 22 timed out", "unreachable"),
        ("kex_exchange_identification: read: Connection reset\nConnection reset by {resolved} port 22", "unreachable"),
        ("Welcome to {name}.example.org\nubuntu@{address}: Permission denied (publickey).", "no login"),
        ("No ED25519 host key is known for {address}.\nHost key verification failed.", "no login"),
    ],
)
def test_hosts_with_the_same_trouble_get_the_same_words(template, code):
    first, second = (
        refused(template.format(name=f"gpu{n}", address=f"192.0.2.{n}", resolved=f"10.0.0.{n}"), [f"gpu{n}"])
        for n in (1, 2)
    )

    assert (first.code, str(first)) == (code, str(second))
    assert str(first).count("(") == str(first).count(")")


def test_a_jump_host_that_is_down_is_named():
    said = "ssh: connect to host bastion port 22: No route to host\nConnection closed by UNKNOWN port 65535"

    assert "bastion" in str(refused(said, NAMES))


@pytest.mark.parametrize(
    ("said", "code", "words"),
    [
        (
            "me@bastion: Permission denied (publickey).\nkex_exchange_identification: Connection closed by remote host",
            "no login",
            "The jump host did not let SSH in (me@bastion: Permission denied (publickey)).",
        ),
        ("ssh: Could not resolve hostname bastoin: Name or service not known", "unreachable", "hostname bastoin"),
        (
            "Received disconnect from UNKNOWN port 65535:2: Too many authentication failures",
            "no login",
            "SSH did not get in (Too many authentication failures).",
        ),
    ],
)
def test_a_refusal_on_the_way_through_a_jump_host_is_not_taken_for_silence(said, code, words):
    error = refused(f"{said}\nConnection closed by UNKNOWN port 65535", NAMES)

    assert error.code == code
    assert words in str(error)


def test_a_hosts_words_are_made_short_and_harmless():
    line = quoted("x" * 5000 + "\x1b[2J\r\ngpu001 and gpu0011", NAMES)

    assert line.endswith("[2J the host and gpu0011")
    assert line.isprintable()
    assert len(line) < 400
