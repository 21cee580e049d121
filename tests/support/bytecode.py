"""The node program compiles its source at every start, which would be most of a test's time."""

import io
import py_compile
import zipfile

_NEVER_STALE = py_compile.PycInvalidationMode.UNCHECKED_HASH


def with_bytecode(program, scratch):
    """The same archive, with each module compiled beside its source. Another Python still takes the source."""
    extended = io.BytesIO(program)
    with zipfile.ZipFile(extended, "a") as archive:
        for member in archive.namelist():
            source = archive.extract(member, scratch)
            compiled = py_compile.compile(source, dfile=member, doraise=True, invalidation_mode=_NEVER_STALE)
            archive.write(compiled, f"{member}c")
    return extended.getvalue()
