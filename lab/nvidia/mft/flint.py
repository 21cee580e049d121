"""flint: query and burn, for a card that its own firmware updates, and for its transceiver."""

import argparse
from pathlib import Path
from typing import NoReturn

from .card import Card, RefusedError, open_card
from .images import Image, read_image

_SWITCHES = ("yes", "no", "ir", "linkx", "linkx_auto_update", "download_transfer", "activate")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise RefusedError(message)


def main(sys: Path, arguments: list[str]) -> str:
    parser = _Parser(allow_abbrev=False, add_help=False)
    parser.add_argument("-d", "--device")
    parser.add_argument("-i", "--image", type=Path)
    parser.add_argument("--downstream_device_ids")
    for switch in _SWITCHES:
        parser.add_argument(f"--{switch}", action="store_true")
    parser.add_argument("command", choices=["query", "q", "burn", "b"])
    options = parser.parse_args(arguments)

    if not options.device:
        image = _adapter_image(options.image)
        return query_text(str(image.psid), image.version, image.version)
    card = open_card(sys, options.device)
    if card is None:
        raise RefusedError(f"Cannot open Device: {options.device}. No such file or directory. MFE_CR_ERROR")
    if options.command.startswith("b"):
        return (_burn_transceiver if options.linkx else _burn)(sys, card, options)
    if not options.linkx:
        return query_text(card.psid, card.burnt, card.running)
    if not options.downstream_device_ids:
        raise RefusedError('Flag "--downstream_device_ids" with values should be provided.')
    if card.transceiver is None:
        raise RefusedError("Cable query failed, the error is Bad parameter.")
    return linkx_text(options.device, card.transceiver)


def query_text(psid: str, burnt: str, running: str, number: int = 0) -> str:
    other = f"FW Version(Running):   {running}\n" if running != burnt else ""
    return f"""\
Image type:            FS4
FW Version:            {burnt}
{other}FW Release Date:       2.11.2023
Product Version:       {running}
Description:           UID                GuidsNumber
Base GUID:             a088c2030000{number:04x}        16
Image VSD:             N/A
Device VSD:            N/A
PSID:                  {psid}
Security Attributes:   secure-fw
"""


def linkx_text(address: str, running: str) -> str:
    return f"""\
Host : {address}
 Device index 1
 Component Index 3
 Component Status NOT_PRESENT
 Component Update State IDLE
 Running state is :  Image B is running  Image B is committed, module boots from image B
Information block is :  FW image A is present  FW image B is present
FW A Version : 47.120.10013
FW B Version : {running}
FW Factory Version : 00.00.0000
SupportedProtocol: CMIS 4.0 is implemented
Serial number is 0

"""


def _adapter_image(path: Path | None) -> Image:
    if path is None:
        raise RefusedError("Please specify either Device or Image.")
    if not path.is_file():
        raise RefusedError(f'Cannot open Image: {path}. Can not open file "{path}" - No such file or directory')
    image = read_image(path)
    if image is None or image.psid is None:
        raise RefusedError(f"Failed to query image: {path}. No valid image found")
    return image


def _burn(sys: Path, card: Card, options: argparse.Namespace) -> str:
    image = _adapter_image(options.image)
    if options.ir:
        if card.burnt == card.running:
            raise RefusedError(
                f"Failed to execute image reactivation on device {card.address}. Error: FW already reactivated."
            )
        card.burnt, card.burnt_defect = card.running, card.running_defect
        card.save(sys)
    if _numbers(image.version) <= _numbers(card.burnt) and not options.yes:
        raise RefusedError("Aborted by user")
    if image.psid != card.psid:
        raise RefusedError(
            f"PSID mismatch. The PSID on flash ({card.psid}) differs from the PSID in the given image ({image.psid})."
        )
    failed = "Burning FS4 image failed:"
    _take_lock(sys, card, failed)
    if card.burnt != card.running:
        raise RefusedError(f"{failed} The firmware image was already updated on flash, pending reset.")
    if image.defect == "unsigned":
        raise RefusedError(f"{failed} The component is not signed")
    before, card.burnt, card.burnt_defect = card.burnt, image.version, image.defect
    card.save(sys)
    return (
        f"\n    Current FW version on flash:  {before}\n    New FW version:               {image.version}\n\n"
        "-I- To load new FW run mlxfwreset or reboot machine.\n"
    )


def _burn_transceiver(sys: Path, card: Card, options: argparse.Namespace) -> str:
    if not (options.activate or options.download_transfer):
        raise RefusedError("Must supply the download_transfer and/or activation flags for cables burn.")
    if not options.linkx_auto_update:
        raise RefusedError("Must supply the linkx device index and size / or autoupdate for burn cables!")
    if not (options.image and options.image.is_file()):
        raise RefusedError("The supplied image for cables burn doesn't exist.")
    if card.is_secondary:
        raise RefusedError("LinkX burn is not supported by secondary.")
    failed = "Cable burn failed, error is"
    _take_lock(sys, card, failed)
    image = read_image(options.image)
    if not (image and card.transceiver) or image.psid or _numbers(image.version)[0] != _numbers(card.transceiver)[0]:
        raise RefusedError(f"{failed} LinkX type not supported.")
    if options.activate:
        for holder in filter(None, [card, open_card(sys, card.twin) if card.twin else None]):
            holder.transceiver = image.version
            holder.save(sys)
    return "-I- Downloading FW ...\n-I- Cable burn finished successfully.\n"


def _take_lock(sys: Path, card: Card, failed: str) -> None:
    """flint forces a stale lock free, and fails all the same."""
    if card.is_locked:
        card.is_locked = False
        card.save(sys)
        raise RefusedError(f"{failed} Unexpected state")


def _numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]
