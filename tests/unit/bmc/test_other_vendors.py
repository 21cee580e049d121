"""What other BMCs do differently, each on a small tree of its own."""

import gzip
import json

import pytest

from lab.bmc.https import Reply
from tests.support.bmc import PASSWORD, bios, boot, info, power, run

ROOT = "/redfish/v1"
SYSTEM = f"{ROOT}/Systems/1"
RESET = f"{SYSTEM}/Actions/ComputerSystem.Reset"
BIOS = f"{SYSTEM}/Bios"
PENDING = f"{BIOS}/SD"
CHASSIS = f"{ROOT}/Chassis/1"
NO_OVERRIDE = {"BootSourceOverrideEnabled": "Disabled", "BootSourceOverrideTarget": "None"}
SETTINGS = {"Above4GDecoding_0041": "Disabled", "QuietBoot_002D": True, "Port_0001": 1, "Port_0002": 2}


def link(uri):
    return {"@odata.id": uri}


@pytest.fixture
def bmc(serve_tree):
    """Like a Supermicro: no jobs, suffixed names, values by display name, and reset types in an ActionInfo."""
    choices = [{"ValueName": "0", "ValueDisplayName": "Disabled"}, {"ValueName": "1", "ValueDisplayName": "Enabled"}]
    entries = [
        {"AttributeName": "Above4GDecoding_0041", "Type": "Enumeration", "Value": choices},
        {"AttributeName": "QuietBoot_002D", "Type": "Boolean"},
    ]
    bmc = serve_tree(
        {
            ROOT: {"Systems": link(f"{ROOT}/Systems"), "Registries": link(f"{ROOT}/Registries")},
            f"{ROOT}/Systems": {"Members": [link(f"{ROOT}/Systems/Baseboard"), link(SYSTEM)]},
            f"{ROOT}/Systems/Baseboard": {"Id": "Baseboard", "SerialNumber": "B1"},
            SYSTEM: {
                "Id": "1",
                "SerialNumber": "S1",
                "SKU": "0x1D14",
                "PowerState": "On",
                "Status": None,
                "Bios": link(BIOS),
                "Boot": NO_OVERRIDE,
                "Links": {"Chassis": [link(CHASSIS)]},
                "Actions": {"#ComputerSystem.Reset": {"target": RESET, "@Redfish.ActionInfo": f"{SYSTEM}/ResetInfo"}},
            },
            f"{SYSTEM}/ResetInfo": {
                "Parameters": [{"Name": "ResetType", "AllowableValues": ["On", "GracefulShutdown"]}]
            },
            BIOS: {
                "AttributeRegistry": "BiosAttributeRegistry.v1_0_0",
                "Attributes": SETTINGS,
                "@Redfish.Settings": {"SettingsObject": link(PENDING)},
            },
            PENDING: {},
            f"{ROOT}/Registries": {"Members": [link(f"{ROOT}/Registries/BiosAttributeRegistry")]},
            f"{ROOT}/Registries/BiosAttributeRegistry": {"Location": [{"Language": "en", "Uri": "/bios.json"}]},
        }
    )
    documents = bmc.documents

    def reset(request):
        documents[SYSTEM]["PowerState"] = "On" if request.body["ResetType"] == "On" else "Off"
        if request.body["ResetType"] == "On":
            documents[BIOS]["Attributes"].update(documents[PENDING].pop("Attributes", {}))
        return Reply(204)

    registry = gzip.compress(json.dumps({"RegistryEntries": {"Attributes": entries}}).encode())
    bmc.hooks["GET", "/bios.json"] = lambda _: Reply(200, registry, {"Content-Encoding": "gzip"})
    bmc.hooks["POST", RESET] = reset
    accept_patches(bmc, PENDING, "Attributes")
    return bmc


def accept_patches(bmc, uri, key, if_match=None):
    def patch(request):
        if request.headers.get("If-Match") != if_match:
            return Reply(412)
        if set(request.body) != {key}:
            return Reply(400)
        bmc.documents[uri][key] = {**bmc.documents[uri].get(key, {}), **request.body[key]}
        return Reply(204)

    bmc.hooks["PATCH", uri] = patch


def test_the_server_is_told_from_the_gpu_baseboard_and_no_health_is_unknown(bmc):
    result = run(bmc, info())
    assert (result["serial"], result["health"]) == ("S1", "unknown")


def test_one_of_several_servers_is_chosen_by_serial_and_never_guessed(bmc):
    bmc.documents[f"{ROOT}/Systems/Baseboard"] = {**bmc.documents[SYSTEM], "Id": "2", "SerialNumber": "S2"}
    assert "several servers (S2, S1)" in run(bmc, power("off"))["msg"]
    assert run(bmc, info(), serial="S1")["system_id"] == "1"


@pytest.mark.parametrize("pending", [{}, {"Attributes": SETTINGS}], ids=["changes only", "everything"])
def test_settings_go_by_stem_and_display_name_and_apply_without_a_job(bmc, pending):
    bmc.documents[PENDING] = dict(pending)
    wanted = {"Above4GDecoding": "Enabled", "QuietBoot#00F7": False}
    assert [run(bmc, bios(wanted))["changed"] for _ in range(2)] == [True, False]

    spelt = {"Above4GDecoding_0041": "Enabled", "QuietBoot_002D": False}
    assert run(bmc, bios(wanted, reboot=True))["attributes"] == spelt
    assert [request.body for request in bmc.writes] == [
        {"Attributes": spelt},
        {"ResetType": "GracefulShutdown"},
        {"ResetType": "On"},
    ]


def test_a_stem_that_fits_two_attributes_is_refused(bmc):
    assert "any of Port_0001, Port_0002" in run(bmc, bios({"Port": 1}))["msg"]


def test_pending_values_are_discarded_by_setting_them_back(bmc):
    bmc.documents[PENDING] = {"Attributes": {**SETTINGS, "Port_0001": 9}}
    assert "Port_0001=9" in run(bmc, bios({"QuietBoot": False}))["msg"]
    run(bmc, bios({"QuietBoot": False}, reboot=True, discard_pending=True))
    assert bmc.documents[BIOS]["Attributes"] == {**SETTINGS, "QuietBoot_002D": False}


def test_settings_that_a_boot_drops_fail_without_a_second_boot(bmc):
    def forgetful_reset(request):
        bmc.documents[PENDING] = {}
        return reset(request)

    bmc.documents[SYSTEM]["PowerState"] = "Off"
    reset, bmc.hooks["POST", RESET] = bmc.hooks["POST", RESET], forgetful_reset
    assert "Gave up waiting" in run(bmc, bios({"QuietBoot": False}, reboot=True), wait=1)["msg"]
    assert [request.method for request in bmc.writes] == ["PATCH", "POST"]


def test_a_reset_type_that_the_action_info_lacks_is_not_sent(bmc):
    assert "does not offer ForceOff" in run(bmc, power("cycled"))["msg"]
    assert bmc.writes == []


@pytest.mark.parametrize("if_match", ['W/"7"', '"7"', "7", None])
def test_an_etag_is_tried_in_each_spelling(bmc, if_match):
    bmc.documents[SYSTEM]["@odata.etag"] = 'W/"7"'
    accept_patches(bmc, SYSTEM, "Boot", if_match)
    assert run(bmc, boot("Pxe"))["device"] == "Pxe"


@pytest.mark.parametrize("unset", [NO_OVERRIDE, dict.fromkeys(NO_OVERRIDE)])
def test_the_override_goes_to_a_settings_object_that_has_it(bmc, unset):
    bmc.documents[SYSTEM]["@Redfish.Settings"] = {"SettingsObject": link(f"{SYSTEM}/SD")}
    bmc.documents[f"{SYSTEM}/SD"] = {"Boot": unset}
    accept_patches(bmc, f"{SYSTEM}/SD", "Boot")
    assert [run(bmc, boot("Pxe"))["changed"] for _ in range(2)] == [True, False]


@pytest.mark.parametrize("shown_as", ["Pxe", "UefiBootNext"])
def test_a_supermicros_override_does_not_stay_in_legacy_mode(bmc, shown_as):
    def patch(request):
        sent = request.body["Boot"]
        system["Boot"] = {"BootSourceOverrideMode": "Legacy", **sent, "BootSourceOverrideTarget": shown_as}
        return Reply(204)

    system = bmc.documents[SYSTEM]
    legacy = {
        "BootSourceOverrideEnabled": "Once",
        "BootSourceOverrideTarget": "Pxe",
        "BootSourceOverrideMode": "Legacy",
    }
    system.update(Manufacturer="Supermicro", Boot=legacy)
    bmc.hooks["PATCH", SYSTEM] = patch

    assert run(bmc, boot("Pxe"), wait=5)["device"] == "Pxe"
    assert (system["Boot"]["BootSourceOverrideMode"], len(bmc.writes)) == ("UEFI", 1)


@pytest.mark.parametrize(("reply", "persistent"), [(None, False), (Reply(204), True)], ids=["unanswered", "only once"])
def test_a_supermicros_earlier_uefi_boot_does_not_pass_for_the_one_that_was_asked(bmc, reply, persistent):
    earlier = {"BootSourceOverrideEnabled": "Once", "BootSourceOverrideTarget": "UefiBootNext"}
    bmc.documents[SYSTEM].update(Manufacturer="Supermicro", Boot=earlier)
    bmc.hooks["PATCH", SYSTEM] = lambda request: reply

    assert "Gave up waiting for the BMC to show" in run(bmc, boot("Pxe", persistent), wait=0.05)["msg"]


@pytest.mark.parametrize(("mode", "has_failed"), [("UEFI", False), ("Legacy", True)])
def test_a_supermicros_unanswered_write_counts_if_the_override_changed_and_is_for_uefi(bmc, mode, has_failed):
    shown = {"BootSourceOverrideEnabled": "Once", "BootSourceOverrideTarget": "UefiBootNext"}
    bmc.documents[SYSTEM].update(Manufacturer="Supermicro", Boot={**shown, "BootSourceOverrideMode": mode})
    bmc.hooks["PATCH", SYSTEM] = lambda _: bmc.documents[SYSTEM]["Boot"].update(BootSourceOverrideEnabled="Continuous")

    assert run(bmc, boot("Pxe", persistent=True), wait=0).get("failed", False) == has_failed


def test_a_supermicro_takes_settings_at_the_bios_and_shows_them_as_pending(bmc):
    bmc.documents[SYSTEM]["Manufacturer"] = "Supermicro"
    bmc.hooks["PATCH", BIOS] = bmc.hooks.pop(("PATCH", PENDING))
    assert run(bmc, bios({"QuietBoot": False}, reboot=True))["attributes"] == {"QuietBoot_002D": False}


def test_an_override_that_is_accepted_and_ignored_fails(bmc):
    bmc.hooks["PATCH", SYSTEM] = lambda _: Reply(204)
    assert "to show the boot override" in run(bmc, boot("Pxe"), wait=0)["msg"]
    assert len(bmc.writes) == 1


def test_the_newer_thermal_resources_are_read_and_pages_that_loop_end(bmc):
    fans = f"{CHASSIS}/Fans"
    page = {"Members": [link(f"{fans}/1")], "Members@odata.nextLink": f"{fans}?$skip=1"}
    bmc.documents.update(
        {
            CHASSIS: {"ThermalSubsystem": link(f"{CHASSIS}/Cooling")},
            f"{CHASSIS}/Cooling": {"Fans": link(fans), "ThermalMetrics": link(f"{CHASSIS}/Metrics")},
            f"{CHASSIS}/Metrics": {"TemperatureReadingsCelsius": [{"Reading": 21, "DataSourceUri": "/Sensors/Inlet"}]},
            fans: page,
            f"{fans}?$skip=1": page,
            f"{fans}/1": {"Name": "Fan 1", "SpeedPercent": {"SpeedRPM": 9000}},
        }
    )
    thermal = run(bmc, info("thermal"))["thermal"]
    assert [fan["speed"] for fan in thermal["fans"]] == [9000]
    assert [(sensor["name"], sensor["celsius"]) for sensor in thermal["temperatures"]] == [("Inlet", 21)]


def test_a_read_is_repeated_when_a_reused_connection_drops(bmc):
    bmc.hooks["GET", SYSTEM] = lambda _: bmc.hooks.clear()
    assert run(bmc, info())["serial"] == "S1"


def test_a_read_follows_a_redirect_and_a_write_does_not(bmc):
    bmc.documents["/moved"] = bmc.documents[ROOT]
    bmc.hooks["GET", ROOT] = bmc.hooks["POST", RESET] = lambda _: Reply(307, headers={"Location": "/moved"})
    assert "HTTP 307" in run(bmc, power("off"))["msg"]
    assert len(bmc.writes) == 1


def test_a_web_page_is_not_taken_for_a_bmc(bmc):
    bmc.documents[ROOT] = b"<html>Welcome</html>"
    assert "not a Redfish document" in run(bmc, info())["msg"]


def test_a_password_in_the_bmcs_complaint_is_masked(bmc):
    bmc.hooks["GET", ROOT] = lambda _: Reply(403, {"error": {"message": f"{PASSWORD} has expired"}})
    assert "******** has expired" in run(bmc, info())["msg"]


def accept_patches_like_ami(bmc, uri, key):
    """The settings object does not exist until something is staged, and a PATCH needs If-Match all the same."""

    def patch(request):
        if request.headers.get("If-Match") != "*":
            return Reply(428)
        bmc.documents[uri] = {key: request.body[key]}
        return Reply(204)

    bmc.documents.pop(uri, None)
    bmc.hooks["PATCH", uri] = patch


def test_bios_settings_are_staged_where_there_is_no_settings_object_yet(bmc):
    accept_patches_like_ami(bmc, PENDING, "Attributes")
    assert run(bmc, info("bios"))["bios"]["pending"] == {}
    assert run(bmc, bios({"QuietBoot": False}, reboot=True))["attributes"] == {"QuietBoot_002D": False}


def test_an_override_is_staged_where_there_is_no_settings_object_yet(bmc):
    bmc.documents[SYSTEM]["@Redfish.Settings"] = {"SettingsObject": link(f"{SYSTEM}/SD")}
    accept_patches_like_ami(bmc, f"{SYSTEM}/SD", "Boot")
    assert [run(bmc, boot("Pxe"))["changed"] for _ in range(2)] == [True, False]


NOT_READY = {"error": {"@Message.ExtendedInfo": [{"MessageId": "IDRAC.1.6.SWC0700"}]}}


@pytest.mark.parametrize("stumble", [Reply(500), Reply(502), Reply(504), Reply(400, NOT_READY)])
def test_a_bmc_that_stumbles_during_a_restart_does_not_leave_the_server_off(bmc, stumble):
    stumbled = []

    def interfere(line):
        if "waiting for shutdown" in line:
            bmc.hooks["GET", SYSTEM] = lambda request: stumbled.append(request) or stumble
        else:
            bmc.hooks.pop(("GET", SYSTEM), None)

    assert run(bmc, power("restarted"), on_progress=interfere)["power_state"] == "on"
    assert stumbled
    assert [request.body["ResetType"] for request in bmc.writes] == ["GracefulShutdown", "On"]


@pytest.mark.parametrize(
    ("state", "lost_at", "is_left_off"),
    [("restarted", "for shutdown", True), ("restarted", "for power-on", False), ("off", "for shutdown", False)],
)
def test_a_failure_halfway_through_a_restart_says_that_the_server_may_be_off(bmc, state, lost_at, is_left_off):
    def interfere(line):
        if lost_at in line:
            bmc.hooks["GET", SYSTEM] = lambda _: Reply(403)

    assert ("may be off" in run(bmc, power(state), on_progress=interfere)["msg"]) == is_left_off


def test_a_reset_that_outlasts_the_bmcs_own_web_server_is_sent_once_and_read_back(bmc):
    reset, bmc.hooks["POST", RESET] = bmc.hooks["POST", RESET], lambda request: reset(request) and Reply(504)
    assert run(bmc, power("off"))["power_state"] == "off"
    assert len(bmc.writes) == 1


def test_a_list_is_read_plainly_when_expanding_it_breaks_the_bmc(bmc):
    ports = f"{SYSTEM}/Ports"
    bmc.documents[ROOT]["ProtocolFeaturesSupported"] = {"ExpandQuery": {"NoLinks": True}}
    bmc.documents[SYSTEM]["EthernetInterfaces"] = link(ports)
    bmc.documents.update({ports: {"Members": [link(f"{ports}/1")]}, f"{ports}/1": {"Id": "1"}})
    bmc.hooks["GET", f"{ports}?$expand=.($levels=1)"] = lambda _: Reply(500)
    assert run(bmc, info("network"))["network"] == [{"name": "1", "mac": None}]
    assert [bool(request.query) for request in bmc.requests if request.path == ports] == [True, False]


def test_a_power_state_that_is_neither_on_nor_off_is_named(bmc):
    bmc.documents[SYSTEM]["PowerState"] = None
    assert "the power state to settle (it is unknown)" in run(bmc, power("on"), wait=0)["msg"]
    assert bmc.writes == []
