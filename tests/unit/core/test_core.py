import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpufleet.cluster.plugins.module_utils._core import commands
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError, refuse_near_miss
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.fanout import fan_out
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.identifiers import (
    normalize_mac,
    unless_placeholder,
)
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.stored import StoredDocument
from tests.support.waiting import wait_until


@given(st.binary(min_size=6, max_size=6), st.sampled_from([(":", 1), ("-", 1), (".", 2), ("-", 3), (" ", 1)]))
def test_every_usual_spelling_of_a_mac_reads_the_same(octets, spelling):
    assert normalize_mac(octets.hex(*spelling).upper()) == octets.hex(":")


@pytest.mark.parametrize("value", [8068409712, 1.02e11, "B07B25D49A1", "0xB07B25D49A10", "b0:7b:25:d4:9a:1g", ""])
def test_a_damaged_mac_is_refused(value):
    with pytest.raises(FleetError):
        normalize_mac(value)


def test_one_bad_item_does_not_stop_the_others():
    def work(number):
        if number == 1:
            raise FleetError("refused")
        return 10 // number

    outcomes = fan_out({"crash": 0, "refusal": 1, "good": 2}, work, width=2)

    assert outcomes.results == {"good": 5}
    assert outcomes.failures["refusal"] == "refused"
    assert "ZeroDivisionError" in outcomes.failures["crash"]


def test_a_command_past_its_deadline_is_killed_with_its_children(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)

    with pytest.raises(commands.CommandTimeoutError):
        commands.run(["sh", "-c", f"(echo started; exec sleep 600) >{pipe} & wait"], timeout=1)

    def has_no_writer():
        try:
            return os.read(reader, 100) == b""
        except BlockingIOError:
            return False

    assert os.read(reader, 100) == b"started\n"
    wait_until(has_no_writer, "the child to end")
    os.close(reader)


def after_each_start(monkeypatch, act):
    """Act when the child already runs and `Popen` has not returned. Return the list that will hold the children."""
    real_popen, children = subprocess.Popen, []

    def popen(*arguments, **options):
        children.append(real_popen(*arguments, **options))
        act()
        return children[-1]

    monkeypatch.setattr(subprocess, "Popen", popen)
    return children


def test_a_command_that_another_thread_is_just_starting_is_killed_before_the_program_ends(monkeypatch):
    monkeypatch.setattr(commands, "_SECONDS_TO_START", 60)
    children = after_each_start(monkeypatch, lambda: time.sleep(0.3))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(commands.run, ["sleep", "20"], timeout=60)
        wait_until(lambda: children, "the command to start")
        commands.kill_running()

    assert waiting.result().status == -signal.SIGKILL


def test_a_command_that_is_interrupted_as_it_starts_is_killed_before_the_program_ends(monkeypatch):
    children = after_each_start(monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    earlier_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            commands.run(["sleep", "20"], timeout=60)
    finally:
        signal.signal(signal.SIGINT, earlier_handler)
    commands.kill_running()

    with children[0] as child:
        assert child.wait() == -signal.SIGKILL


def test_a_stored_document_carries_its_version(tmp_path):
    document = StoredDocument(tmp_path / "state.json", version=1)
    assert document.read() == {}

    document.write({"in_service": True})

    assert json.loads(document.path.read_text()) == {"version": 1, "in_service": True}
    assert document.read() == {"in_service": True}


@pytest.mark.parametrize(
    ("text", "cause"), [('{"version": 2}', "newer"), ('{"version": 1', "damaged"), ("", "damaged"), ("[]", "no format")]
)
def test_a_stored_document_that_cannot_be_trusted_is_not_taken_for_empty(tmp_path, text, cause):
    (tmp_path / "state.json").write_text(text)

    with pytest.raises(FleetError, match=cause):
        StoredDocument(tmp_path / "state.json", version=1).read()


@pytest.mark.parametrize(
    "said", [None, " ", "N/A", "0000000", "123456789", "Default string ", "To Be Filled By O.E.M."]
)
def test_what_firmware_says_for_lack_of_a_serial_is_none(said):
    assert unless_placeholder(said) is None


@pytest.mark.parametrize("said", ["7XK2P31", "NA12345", "000123", "01234567890", "NVIDIA H100"])
def test_a_serial_or_model_that_only_starts_like_a_placeholder_is_kept(said):
    assert unless_placeholder(f"{said}\n") == said


@pytest.mark.parametrize("variable", ["upgrade_check_timout", "upgrade_CHECK_TIMEOUT"])
def test_a_near_miss_is_refused_with_the_whole_name_of_the_nearest_setting(variable):
    with pytest.raises(FleetError, match=r"Did you mean upgrade_check_timeout\?"):
        refuse_near_miss(variable, "upgrade_", ["drain_timeout", "check_timeout"])


@pytest.mark.parametrize("variable", ["upgrade_canary", "upgrade_packages", "canari"])
def test_a_setting_or_an_inventorys_own_variable_is_no_near_miss(variable):
    refuse_near_miss(variable, "upgrade_", ["canary"])
