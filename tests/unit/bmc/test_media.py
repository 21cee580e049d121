"""Virtual media on the simulated iDRAC, on the recorded trees, and on what other vendors are known to do."""

import json

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.image_url import parse_image_url
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.media import media_step
from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.watch import watch_step
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from lab.bmc.https import Reply
from tests.support.bmc import boot, power, run
from tests.support.recorded_trees import DELL, DGX, LENOVO, SUPERMICRO
from tests.support.waiting import wait_until
from tests.support.web_server import serving_directory

URL = "http://127.0.0.1/a.iso"
SYSTEM, MANAGER, SLOT = "/redfish/v1/Systems/1", "/redfish/v1/Managers/1", "/redfish/v1/Managers/1/VirtualMedia/CD"


def media(bmc, image=None, state="inserted", media_type="cd", **options):
    return run(bmc, lambda visit: media_step(visit, state, media_type), image=image, **options)


@pytest.fixture
def files(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.iso").write_text(name * 10)
    with serving_directory(tmp_path) as url:
        yield url


def test_a_medium_is_inserted_once_booted_from_and_ejected(start_bmc, files):
    bmc = start_bmc()

    first, second = media(bmc, f"{files}/a.iso"), media(bmc, f"{files}/a.iso")
    run(bmc, boot(first["boot_device"]))
    run(bmc, power("on"))
    wait_until(lambda: bmc.boots, "the boot")
    ejections = [media(bmc, state="ejected")["changed"] for _ in range(2)]

    assert (first["changed"], first["slot"], second["changed"], ejections) == (True, "1", False, [True, False])
    assert [medium.content for medium in bmc.media.booted] == [b"a" * 10]
    assert bmc.media.inserted == []


def test_another_medium_is_ejected_first_and_check_mode_predicts_that(start_bmc, files):
    bmc = start_bmc()
    media(bmc, f"{files}/a.iso")

    predicted = media(bmc, f"{files}/b.iso", check=True)
    assert len(bmc.writes) == 1
    done = media(bmc, f"{files}/b.iso")

    assert predicted == done
    assert (done["diff"][0]["before"], done["diff"][0]["after"]) == ({"1": f"{files}/a.iso"}, {"1": f"{files}/b.iso"})
    assert [write.path.rpartition(".")[2] for write in bmc.writes] == ["InsertMedia", "EjectMedia", "InsertMedia"]


def test_ejecting_a_named_image_leaves_another_alone(start_bmc, files):
    bmc = start_bmc()
    media(bmc, f"{files}/a.iso")

    assert not media(bmc, f"{files}/b.iso", "ejected")["changed"]
    assert media(bmc, f"{files}/a.iso", "ejected")["changed"]


def test_a_login_reaches_the_file_server_and_is_never_shown(start_bmc, tmp_path):
    bmc = start_bmc()
    (tmp_path / "a.iso").write_text("a")
    with serving_directory(tmp_path, login="me:p@ss/word") as url:
        refused = media(bmc, url.replace("//", "//me:wrongword@") + "/a.iso?signature=word")
        taken = media(bmc, url.replace("//", "//me:p%40ss%2Fword@") + "/a.iso?signature=word")

    assert "RAC0904" in refused["msg"]
    assert taken["image"] == f"{url}/a.iso"
    assert "word" not in json.dumps([refused, taken])


def test_an_insertion_that_never_shows_fails_and_is_not_repeated(start_bmc, files):
    bmc = start_bmc()
    bmc.plant("lost_insert")

    result = media(bmc, f"{files}/a.iso", wait=0.05)

    assert "Gave up waiting for the BMC to show the medium" in result["msg"]
    assert len(bmc.writes) == 1


@pytest.mark.parametrize(
    "url",
    ["/srv/a.iso", "ftp://me:secret@h/a", "http://me:secret@h", "http://me:secret/x@h/a", "http://me:1/secret@h/a"],
)
def test_a_malformed_url_is_refused_without_being_quoted(url):
    with pytest.raises(FleetError, match="image must be a URL") as refusal:
        parse_image_url(url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "slot", "device"), [(DELL, "1", "Cd"), (SUPERMICRO, "VirtualMedia1", "UsbCd"), (LENOVO, "EXT1", "Cd")]
)
def test_the_drive_and_the_boot_device_on_recorded_trees(recorded, name, slot, device):
    bmc = recorded(name)

    result = media(bmc, URL, check=True)

    assert (result["slot"], result["boot_device"]) == (slot, device)
    assert run(bmc, boot(device), check=True)["changed"]


def test_the_recorded_dgx_has_its_drives_switched_off(recorded):
    bmc = recorded(DGX)

    assert "Switch virtual (or remote) media on" in media(bmc, URL, check=True)["msg"]


def test_an_older_idrac_has_a_drive_for_each_type_under_its_manager_and_no_override(recorded):
    bmc = recorded(DELL)
    uri = "/redfish/v1/Systems/System.Embedded.1"
    bmc.documents[uri] = {key: value for key, value in json.loads(bmc.documents[uri]).items() if key != "VirtualMedia"}

    cd, stick, floppy = (media(bmc, URL, media_type=kind, check=True) for kind in ("cd", "usb_stick", "floppy"))

    assert (cd["slot"], cd["boot_device"], stick["slot"]) == ("CD", None, "RemovableDisk")
    assert "takes a floppy" in floppy["msg"]


@pytest.fixture
def one_drive(serve_tree):
    """It still shows the last image, as Supermicro's does."""
    return serve_tree(
        {
            "/redfish/v1": {"Systems": {"@odata.id": "/redfish/v1/Systems"}},
            "/redfish/v1/Systems": {"Members": [{"@odata.id": SYSTEM}]},
            SYSTEM: {"Links": {"ManagedBy": [{"@odata.id": MANAGER}]}, "PowerState": "On"},
            MANAGER: {"VirtualMedia": {"@odata.id": f"{MANAGER}/VirtualMedia"}},
            f"{MANAGER}/VirtualMedia": {"Members": [{"@odata.id": SLOT}]},
            SLOT: {"MediaTypes": ["DVD"], "Image": URL, "Inserted": False},
        }
    )


def test_a_drive_without_actions_is_patched(one_drive):
    one_drive.hooks["PATCH", SLOT] = lambda request: one_drive.documents[SLOT].update(request.body) or Reply(204)

    assert media(one_drive, URL)["changed"]
    assert media(one_drive, state="ejected")["changed"]

    assert [write.body for write in one_drive.writes] == [
        {"Image": URL, "Inserted": True, "WriteProtected": True},
        {"Image": None, "Inserted": False},
    ]


def test_a_bmc_that_wants_the_protocol_gets_it_and_may_respell_the_url(one_drive):
    def insert(request):
        if "TransferProtocolType" not in request.body:
            return Reply(400, {"error": {"@Message.ExtendedInfo": [{"MessageId": "Base.1.8.ActionParameterMissing"}]}})
        one_drive.documents[SLOT].update(Inserted=True, Image="//127.0.0.1/a.iso")
        return Reply(204)

    one_drive.documents[SLOT]["Actions"] = {"#VirtualMedia.InsertMedia": {"target": "/insert"}}
    one_drive.hooks["POST", "/insert"] = insert

    assert media(one_drive, URL)["slot"] == "CD"
    assert [write.body.get("TransferProtocolType") for write in one_drive.writes] == [None, "HTTP"]


def test_a_short_off_does_not_end_the_wait_for_a_shutdown(one_drive):
    states = iter(["On", "Off", "On"])
    system = one_drive.documents[SYSTEM]
    one_drive.hooks["GET", SYSTEM] = lambda _: Reply(200, {**system, "PowerState": next(states, "Off")})

    result = run(one_drive, lambda visit: watch_step(visit, "off", steady_seconds=0.001))

    assert (result["power_state"], list(states), one_drive.writes) == ("off", [], [])
