import gzip

import pytest

from foldsift import InputError
from foldsift.formats.fasta import parse_groups, read_fasta

STOCKHOLM = """# STOCKHOLM 1.0
#=GF ID {0}
{0}/1-6 MK..v
{0}/2-7 MR-AV

{0}/1-6 LA
{0}/2-7 L.
#=GC SS_cons HHHHHHH
//
"""


def saved(folder, content):
    (path := folder / "upload").write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    "content",
    [
        ">a\nMKVLA\n>b\nWXBZU\n",
        ">a first protein\nMKV\nLA\n\n\n> b\tsecond\nWXBZU",
        ">a\r\nmkvla*\r\n>b\r\nwxbzu*\r\n",
        ">a\rMKVLA\r>b\rWXBZU\r",
        "\ufeff>a\n-MK..VL-A\n>b\nWXBZU~~~\n",
        "My proteins, from the 2nd run\n\n>a\n; a comment\n1 MKV LA 5\n  >b\nWXBZU\n",
        "\ufeff>a\nMKVLA\n\ufeff>b\nWXBZU\n",
        "#53\t1\n>a\nMKvlA\n>b\nWXBZU\n",
        b">a caf\xe9\nMKVLA\n>b\nWXBZU\n",
        gzip.compress(b">a\nMKVLA\n>b\nWXBZU\n", mtime=0),
    ],
)
def test_fasta_as_people_save_it_gives_the_clean_records(tmp_path, content):
    assert read_fasta(saved(tmp_path, content), "x.fa") == [("a", "MKVLA"), ("b", "WXBZU")]


def test_a_bare_sequence_is_named_after_its_file(tmp_path):
    assert read_fasta(saved(tmp_path, "mkv\nla*\n"), "run/1ail.v2.fasta.gz") == [("1ail.v2", "MKVLA")]


def test_each_stockholm_alignment_is_a_named_group():
    groups = parse_groups(STOCKHOLM.format("One") + STOCKHOLM.format("Two"), "x.sto")
    assert groups == [("x.sto", n, [(f"{n}/1-6", "MKVLA"), (f"{n}/2-7", "MRAVL")]) for n in ("One", "Two")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (">a\nMK\n;\n>b\nMK\n>a\nMV\n", "line 6: the id a is repeated from line 1"),
        ("\n>a\n---\n>b\nMK\n", "line 2: a is an empty record"),
        (">\nMK\n", "line 1: a header without a name"),
        (">a\nMK>b\nMK\n", "a holds '>'"),
        ("MKVLAAGIVGLL\n>a\nMK\n", "a sequence before the first header"),
        ("Test peptide\nMKVLA\n", "first line looks like a title"),
        ("\n", "holds no sequences"),
        (STOCKHOLM.format("One")[:-3], "alignment 1: no closing"),
        ("# STOCKHOLM 1.0\na MKV\nb MK\n//\n", "alignment 1"),
        (gzip.compress(b">a\nMKVLA\n" * 99, mtime=0)[:-12], "truncated"),
    ],
)
def test_a_faulty_file_is_refused_with_its_place_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"x.fa.*{message}"):
        read_fasta(saved(tmp_path, content), "x.fa")


def test_a_pir_description_is_not_read_as_residues():
    (group,) = parse_groups(">P1;crab\nalpha crystallin\nMDIT\nIHNP*\n", "a.pir")
    assert group.records == [("crab", "MDITIHNP")]
