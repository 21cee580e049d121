"""usage: python3 -m mft flint|mlxconfig ARGUMENT..."""

import os
import sys
from pathlib import Path

from .programs import run

status, output = run(Path(os.environ.get("LAB_ROOT", "/"), "sys"), sys.argv[1], sys.argv[2:])
sys.stdout.write(output)
sys.exit(status)
