import codecs
import gzip
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpufleet.cluster.plugins.module_utils._core import saved_text
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.saved_text import SavedText

FIRST_LINE = "The first line of a tool's output is in plain letters, which is how UTF-16 is told without a mark.\n"
ENCODINGS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (b"", "utf-16-le"),
    (b"", "utf-16-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
]
CODES = [
    "\x1b[0m",
    "\x1b[01;31m\x1b[K",
    "\x1b[38:5:196m",
    "\x1b[?2004l",
    "\x1b[2 q",
    "\x1b(B\x1b[m",
    "\x1b]0;root@gpu001: ~\a",
]
texts = st.lists(st.text("ab [;1m\té°😀", max_size=20), max_size=20).map(
    lambda lines: FIRST_LINE + "".join(f"{line}\n" for line in lines)
)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "file"

    def save(data):
        path.write_bytes(data)
        return SavedText(path)

    return save


@given(texts, st.sampled_from(ENCODINGS), st.sampled_from(["\n", "\r\n", "\r"]), st.booleans(), st.integers(17, 99))
def test_text_reads_the_same_however_it_was_saved_and_wherever_blocks_end(saved, text, encoding, end, packed, size):
    data = encoding[0] + text.replace("\n", end).encode(encoding[1])
    with mock.patch.object(saved_text, "_BLOCK_BYTES", size):
        file = saved(gzip.compress(data) if packed else data)
        assert file.whole() == text
        assert all(block.endswith("\n") for block in file.blocks())


@given(texts, st.sampled_from([*CODES, "\0" * 5000]), st.data())
def test_what_a_terminal_or_a_crash_adds_is_dropped(saved, text, noise, data):
    place = data.draw(st.integers(0, len(text)))
    assert saved((text[:place] + noise + text[place:]).encode()).whole() == text


@given(texts, st.binary(max_size=20))
def test_stray_bytes_spoil_only_their_own_line(saved, text, stray):
    assert saved(text.encode() + stray + b"\n" + text.encode()).whole().count(text) == 2


@given(texts, st.data())
def test_a_cut_off_gzip_gives_its_start_and_then_raises(saved, text, data):
    packed, read = gzip.compress(text.encode()), []
    file = saved(packed[: data.draw(st.integers(2, len(packed) - 1))])
    with pytest.raises(FleetError, match="cut off"):
        read.extend(file.blocks())
    assert text.startswith("".join(read))


def test_a_gzip_that_lacks_only_its_checksum_gives_all_its_text_first(saved):
    blocks = saved(gzip.compress(b"one\ntwo")[:-8]).blocks()
    assert next(blocks) + next(blocks) == "one\ntwo"
    with pytest.raises(FleetError):
        next(blocks)


@given(st.sampled_from([b"", b"\x1f\x8b", b"\x1f\x8b\x08", *(mark for mark, _ in ENCODINGS)]), st.binary())
def test_any_bytes_give_clean_text_or_our_own_error(saved, start, data):
    try:
        text = saved(start + data).whole()
    except FleetError:
        assert (start + data).startswith(b"\x1f\x8b")
    else:
        assert not {"\0", "\r"} & set(text)


def test_gzip_files_that_were_joined_are_read_as_one(saved):
    assert saved(gzip.compress(b"one\n") + gzip.compress(b"two\n")).whole() == "one\ntwo\n"


def test_an_endless_line_comes_in_pieces_and_the_head_is_its_start(saved):
    file = saved(b"x" * 2**23)
    assert max(map(len, file.blocks())) < 2**22
    assert file.whole().count("x") == 2**23
    assert file.head == "x" * 2**16


def test_only_a_log_may_be_huge(saved):
    with pytest.raises(FleetError, match="Only a log"):
        saved(gzip.compress(b"line\n" * (saved_text.WHOLE_TEXT.most_bytes // 4), compresslevel=1)).whole()


@pytest.mark.parametrize("name", ["absent", "."])
def test_what_is_no_file_says_why_it_cannot_be_read(tmp_path, name):
    with pytest.raises(FleetError, match=r"cannot be read: (No such file|Is a directory)"):
        _ = SavedText(tmp_path / name).head
