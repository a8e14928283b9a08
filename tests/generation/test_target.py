import numpy as np
import pytest

from foldsift import InputError
from foldsift.formats.fasta import read_fasta
from foldsift.generation.rosetta import fragment_text
from foldsift.generation.target import read_target
from foldsift.sources import local_sources
from tests.generation.samples import HAIRPIN, PROTEIN_G, fragment_file, ss2_file, written

THREES = fragment_file(HAIRPIN, 3)


@pytest.fixture
def read(tmp_path):
    def read(slot, text, sequence=HAIRPIN):
        return read_target(sequence, {slot: local_sources([written(tmp_path / "given", text)])[0]})

    return read


@pytest.mark.parametrize(
    "text", [HAIRPIN.lower(), f">x y\r\n{HAIRPIN[:7]}\r\n{HAIRPIN[7:]}*\r\n", f" {HAIRPIN}\n"]
)
def test_a_sequence_may_be_typed_or_saved_in_any_usual_way(read, text):
    assert read_target(text, {}).sequence == read("sequence", text).sequence == HAIRPIN


@pytest.mark.parametrize(
    ("slot", "text", "cause"),
    [
        ("sequence", "ACDXEFGHIKLMN", "residue 4 is 'X', not one of the 20"),
        ("sequence", "Met Ala Val Lys Tyr Ser", "three-letter codes"),
        ("sequence", "ACD*EFGHIKLMN", "residue 4"),
        ("sequence", f">a\n{HAIRPIN}\n>b\n{HAIRPIN}", "2 records"),
        ("sequence", "ACDEF", "5 residues, outside the limits"),
        ("sequence", HAIRPIN * 51, "1,020 residues"),
        ("sequence", "ACGT" * 10, "DNA"),
        ("frag3", fragment_file(PROTEIN_G, 3), "for 56 residues, but the sequence has 20"),
        ("frag3", fragment_file(PROTEIN_G[:20], 3, depth=100), "another protein"),
        ("frag9", THREES, "line 3: a fragment of 3 residues, not 9"),
        ("frag3", THREES[:-50], "cut short|damaged"),
        ("frag3", THREES.replace("-45.000", "nan", 1), "line 3"),
        ("frag3", THREES.replace("position:            2", "position: 3"), "position 2"),
        ("frag3", "hello", "no fragments"),
        ("ss2", ss2_file(HAIRPIN[1:]), "19 residues"),
        ("ss2", ss2_file("A" + HAIRPIN[1:]), "residue 1 is A"),
        ("ss2", ss2_file(HAIRPIN, "0 nan 1"), "line 3"),
        ("ss2", "Conf: 9876\nPred: CCHH", "no row like '1 M C"),
        ("contacts", "1 9 0.5\n0 9 0.5", "line 2: residues 0 and 9"),
        ("contacts", "1 21 0.5", "runs from 1 to 20"),
        ("contacts", "1 9 0 8 1.5", "probability from 0 to 1"),
        ("contacts", "1 9", "line 1"),
        ("contacts", f"{PROTEIN_G[:20]}\n1 9 0.5", "another sequence"),
        ("contacts", "PFRMAT RR\nEND", "no row"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_input_is_refused_with_its_name_and_cause(read, slot, text, cause):
    with pytest.raises(InputError, match=f"^given.*({cause})"):
        read(slot, text)


@pytest.mark.parametrize(
    "saved",
    [
        str,
        str.lower,
        str.rstrip,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Title\n" + text,
    ],
)
def test_files_read_the_same_however_they_are_saved(read, saved):
    torsions = read("frag3", saved(THREES)).fragments[3]
    assert torsions.shape == (18, 3, 3, 3)
    assert np.degrees(torsions[4, 2, 1]) == pytest.approx([-58, -45, -180])
    states = read("ss2", saved(ss2_file(HAIRPIN, "0.2 0.4 0.2"))).states
    assert states == pytest.approx(np.tile([0.25, 0.5, 0.25], (20, 1)))
    contacts = f"PFRMAT RR\nMODEL 1\n{HAIRPIN}\n9 2 0 8 0.5\n3 4 0 8 0.9\n1 20 4 12 0.7\nEND\n"
    assert read("contacts", saved(contacts)).contacts.tolist() == [[0, 19, 4, 12, 0.7], [1, 8, 0, 8, 0.5]]


@pytest.mark.parametrize("text", ["2 9 0.5", "i,j,p\n2,9,0.5", "2;9;0,5", "2 9 0.5" + " 0.1" * 10])
def test_contacts_without_distances_are_within_eight_angstroms(read, text):
    assert read("contacts", text).contacts.tolist() == [[1, 8, 0, 8, 0.5]]


def test_fragments_for_pyrosetta_stand_in_rosettas_columns(read):
    torsions = np.random.default_rng(0).uniform(-3, 3, (18, 2, 3, 3))
    text = fragment_text(torsions, HAIRPIN)
    line = text.splitlines()[2]
    assert (line[14], line[16]) == (HAIRPIN[0], "L")
    assert [float(line[at : at + 9]) for at in (18, 27, 36)] == pytest.approx(
        np.degrees(torsions[0, 0, 0]), abs=1e-3
    )
    assert read("frag3", text).fragments[3] == pytest.approx(torsions, abs=1e-4)


@pytest.mark.parametrize("name", ["1ail", "1wit", "1utg"])
def test_real_fragments_and_predictions_fit_their_sequences(data, name):
    folder = data / "targets" / name
    paths = {"sequence": "sequence.fasta", "frag3": "frag3.gz", "ss2": "psipred.ss2"}
    target = read_target(None, {slot: local_sources([folder / path])[0] for slot, path in paths.items()})
    assert target.fragments[3].shape == (len(target.states) - 2, 200, 3, 3)


def test_real_fragments_of_another_protein_of_the_same_length_are_refused(data):
    [record] = read_fasta(data / "targets/1utg/sequence.fasta", "1utg")
    with pytest.raises(InputError, match="another protein"):
        read_target(record.sequence, {"frag3": local_sources([data / "targets/1ail/frag3.gz"])[0]})
