"""The Redfish trees that were recorded from real BMCs."""

import tarfile
from functools import cache

DELL, SUPERMICRO, DGX, LENOVO = "dell-r750-idrac9", "supermicro-821ge-h100", "nvidia-dgx-h100", "lenovo-sr670v2"
TREES = [DELL, SUPERMICRO, DGX, LENOVO]


@cache
def documents(archive):
    with tarfile.open(archive) as tar:
        return {
            "/" + member.name.partition("/")[2].removesuffix("/index.json"): tar.extractfile(member).read()
            for member in tar
            if member.isfile()
        }
