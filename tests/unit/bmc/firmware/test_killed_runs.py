"""A run is killed, and then run again."""

import itertools

import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._bmc.transport import Transport
from lab.bmc.resources import LC_STATUS
from tests.support.firmware import NEW_BIOS, NEW_BMC, Site, running


class Killed(BaseException):
    """Nothing in the product catches it, so what the pass has learnt is lost."""


def kill_after_request(monkeypatch, is_fatal):
    """The BMC carries the request out, and the run never sees the answer."""
    send = Transport.send

    def send_and_die(self, request, *args, **kwargs):
        response = send(self, request, *args, **kwargs)
        if is_fatal(request):
            raise Killed
        return response

    monkeypatch.setattr(Transport, "send", send_and_die)


def nth(number, counts=lambda request: True):
    counter = itertools.count(1)
    return lambda request: counts(request) and next(counter) == number


def is_write(request):
    return request.method != "GET" and not request.url.endswith(LC_STATUS)


@pytest.mark.parametrize(
    "counts", [is_write, pytest.param(lambda request: True, marks=pytest.mark.slow)], ids=["write", "request"]
)
def test_a_kill_after_any_request_leads_to_no_second_upload_or_boot(tmp_path, start_bmc, monkeypatch, counts):
    for number in itertools.count(1):
        (tmp_path / str(number)).mkdir()
        site, bmc = Site(tmp_path / str(number)), start_bmc(powered_on=True)
        site.offer("bmc", NEW_BMC)
        site.offer("bios", NEW_BIOS)
        with monkeypatch.context() as patch:
            kill_after_request(patch, nth(number, counts))
            try:
                site.update(bmc)
                break
            except Killed:
                pass

        assert site.update(bmc, settle=0.2)["failed_hosts"] == {}, number
        assert running(bmc) == (NEW_BMC, NEW_BIOS), number
        assert (len(bmc.uploads), bmc.resets, bmc.firmware.flashing.interrupted) == (2, ["ForceOff", "On"], []), number
        assert bmc.failed_logins == 0
        bmc.stop()
    assert number > 4


def test_killing_every_run_does_not_get_a_bad_image_past_the_limit(site, start_bmc, monkeypatch):
    bmcs = [start_bmc() for _ in range(4)]
    site.offer("bmc", NEW_BMC)
    for bmc in bmcs:
        bmc.plant("bricking_update")
    site.give_up_on = "the BMC to come back"
    kill_after_request(monkeypatch, lambda request: "Upload" in request.url)

    for _ in range(2):
        with pytest.raises(Killed):
            site.update(*bmcs)
    assert len(site.update(*bmcs)["failed_hosts"]) == 4
    assert [len(bmc.uploads) for bmc in bmcs] == [1, 1, 0, 0]
