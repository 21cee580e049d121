import pytest

from ansible_collections.gpufleet.cluster.plugins.module_utils._core.checksum_lists import parse_checksums
from ansible_collections.gpufleet.cluster.plugins.module_utils._core.errors import FleetError

SUM = "ab" * 32


@pytest.mark.parametrize(
    "text",
    [
        f"{SUM}  part/a b\n",
        f"{SUM} *part/a b",
        f"{SUM} part/a b\n",
        f"{SUM}\tpart/a b\n",
        f"\ufeff# version 3\r\n\r\n  {SUM.upper()}  ./part/a b\r\n{'0' * 64}  ./SHA256SUMS\r\n",
        f"SHA256 (part/a b) = {SUM}\n",
    ],
)
def test_each_usual_form_gives_the_same(text):
    assert parse_checksums(text, "data/SHA256SUMS") == {"part/a b": SUM}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "lists no file"),
        (f"{SUM}  a\n{SUM[:32]}  b\n", "line 2 is not"),
        (f"{SUM}\n", "line 1 is not"),
        (f"{SUM}  a\n{'0' * 64}  ./a\n", "gives a two sums"),
    ],
)
def test_a_list_that_would_leave_a_file_unchecked_is_refused(text, words):
    with pytest.raises(FleetError, match=words):
        parse_checksums(text, "SHA256SUMS")


def test_a_list_in_a_subdirectory_is_a_file_like_any_other():
    assert parse_checksums(f"{SUM}  part/SHA256SUMS", "data/SHA256SUMS") == {"part/SHA256SUMS": SUM}
