"""The program that makes the first server's medium."""

import os
import subprocess

from lab.light import unpacked

_LIBRARIES = [f"{name}t64|{name}" for name in ("libisoburn1", "libisofs6", "libburn4", "libreadline8")]


def path_with_xorriso(directory):
    program = unpacked.find("usr/bin/xorriso", "xorriso", "libjte2", *_LIBRARIES)
    libraries = next(program.parents[1].glob("lib/*/libisoburn.so.1")).parent
    (directory / "xorriso").write_text(f'#!/bin/sh\nLD_LIBRARY_PATH="{libraries}" exec "{program}" "$@"\n')
    (directory / "xorriso").chmod(0o755)
    return f"{directory}:{os.environ['PATH']}"


def xorriso(*arguments):
    return subprocess.run(["xorriso", *map(str, arguments)], capture_output=True, text=True, check=True).stdout
