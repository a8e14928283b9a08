from dataclasses import replace

import gemmi
import numpy as np
import pytest
from Bio.SeqUtils import seq3
from numpy.testing import assert_allclose, assert_array_equal

from foldsift import Ensemble, InputError, export, read
from foldsift.formats.kept import write_kept
from tests.formats.samples import SEQUENCE, chains, cif, folder, models, pdb, write

CA = chains(3)
TAGS = "group_PDB id type_symbol label_atom_id label_alt_id label_comp_id label_asym_id label_seq_id"
TAGS += " Cartn_x Cartn_y Cartn_z pdbx_PDB_model_num"


def rows(ca, model=1, chain="A", number="{:.3f}"):
    return [
        f"ATOM {i} C CA . {seq3(code).upper()} {chain} {i} {' '.join(map(number.format, point))} {model}\n"
        for i, (code, point) in enumerate(zip(SEQUENCE, ca, strict=True), 1)
    ]


def table(lines, tags=TAGS, name="x"):
    return f"data_{name}\nloop_\n" + "".join(f"_atom_site.{tag}\n" for tag in tags.split()) + "".join(lines)


PLAIN = table(rows(CA[0]) + rows(CA[1], 2))


@pytest.mark.parametrize(
    "text",
    [
        PLAIN.replace(" CA ", ' "CA" '),
        PLAIN.replace(" C CA ", " 'a b'c' ' CA ' "),
        PLAIN.replace(" . ", "\n.\t"),
        PLAIN.replace(" 1\n", " 1 # a comment\n#\n\n"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("Cartn", "cartn").rstrip(),
        "\ufeff" + PLAIN + "loop_\n_other.a\n1\n2\n",
        PLAIN.replace("data_x\n", "data_x\n_revision.item '_atom_site.Cartn_x'\n") + "_other.a 1\n",
        PLAIN + "loop_\n_ma_qa_metric.id\n_other.id\n1 2\n",
        table(rows(CA[0], number="{:+.5E}") + rows(CA[1], 2, number="{:.25f}")),
        table(row for pair in zip(rows(CA[0], 7), rows(CA[1], 3), strict=True) for row in pair),
        table(rows(CA[0])) + "data_none\n_a.b 1\n" + table(rows(CA[1]), name="y"),
    ],
    ids=range(13),
)
def test_the_syntax_of_a_table_changes_neither_its_models_nor_those_kept(tmp_path, text):
    ensemble = read(write(tmp_path / "a.cif", text))
    assert_allclose(ensemble.ca, CA[:2], atol=1e-4)
    write_kept(ensemble, [1], tmp_path)
    assert_array_equal(read(tmp_path / "reduced.cif").ca, ensemble.ca[1:])


def test_a_number_needs_no_point_but_must_be_one(tmp_path):
    assert_array_equal(
        read(write(tmp_path / "a.cif", table(rows(CA[0], number="{:.0f}")))).ca[0], CA[0].round()
    )
    for bad in ("?", ".", "-", "1.2.3", "1e", "12a"):
        with pytest.raises(InputError, match="NaN"):
            read(write(tmp_path / "a.cif", table(rows(CA[0])).replace(f" {CA[0, 5, 1]:.3f} ", f" {bad} ")))


def test_a_fault_is_named_by_its_line(tmp_path):
    with pytest.raises(InputError, match="line 54: the last atom has 11 of 12 values"):
        read(write(tmp_path / "a.cif", PLAIN[:-3]))
    with pytest.raises(InputError, match="line 55"):
        read(write(tmp_path / "a.cif", PLAIN + "_other.a 'open\n"))


def test_a_topology_lists_its_atoms_in_the_order_of_the_file(tmp_path):
    water = "HETATM 21 O O . HOH A . 0 0 0 1\n"
    top = write(tmp_path / "top.cif", table([*rows(CA[0]), water, *rows(CA[1], chain="B")]))
    lines = [f"C {x} {y} {z}\n" for x, y, z in [*CA[0], [0, 0, 0], *CA[1]]]
    frames = write(tmp_path / "md.xyz", "41\n\n" + "".join(lines))
    assert_allclose(read(frames, top=top).ca[0], np.vstack(CA[:2]), atol=1e-4)


@pytest.mark.parametrize("other", [False, True], ids=["without model numbers", "with other columns"])
def test_kept_members_are_the_models_of_one_block(tmp_path, other):
    tags = TAGS.removesuffix(" pdbx_PDB_model_num")
    files = {f"m{i}.cif": table(rows(ca, ""), tags) for i, ca in enumerate(CA)}
    write_kept(
        read(folder(tmp_path / "in", files | {"m1.cif": cif(pdb(CA[1]))} if other else files)),
        [2, 1],
        tmp_path,
    )
    structure = gemmi.read_structure(str(tmp_path / "reduced.cif"))
    assert_allclose([[r["CA"][0].pos.tolist() for r in model[0]] for model in structure], CA[[2, 1]])


@pytest.mark.parametrize("origin", ["arrays", "cif"])
def test_names_and_scores_survive_repeated_exports(tmp_path, origin):
    names, scores = np.array(['it\'s "a" b\' c" d', "?", "模型"]), np.array([1 / 3, np.nan, -2e-9])
    given = (
        Ensemble.from_arrays(CA) if origin == "arrays" else read(write(tmp_path / "a.cif", cif(models(CA))))
    )
    given = replace(given, names=names, scores=scores, score_name="my fit", higher_is_better=True)
    again = read(export(read(export(given, tmp_path / "b.cif"))[::-1], tmp_path / "c.cif"))[::-1]
    assert_array_equal(again.names, names)
    assert_array_equal(again.scores, scores)
    assert again.higher_is_better
