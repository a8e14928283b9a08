import json
import re
from dataclasses import replace
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread
from scipy.spatial.distance import cdist

import foldsift
from foldsift.ensemble import Ensemble, Skipped
from foldsift.evaluation import coverage
from foldsift.evaluation.backbones import Backbones
from foldsift.evaluation.embedding import embed
from foldsift.evaluation.report import write_report
from foldsift.evaluation.verdict import percent
from foldsift.output import files_in
from tests.evaluation.decoys import HOSTILE, Page, folds, kabsch, plotted, scored

ALWAYS = {"coverage", "distances", "map", "clusters", "representatives", "gallery"}
WITH_NATIVE = {"lrmsd", "landscape", "usr"}


def reported(ensemble, folder, **options):
    result = foldsift.reduce(ensemble, **options)
    facts = write_report(result, {}, folder)
    json.dumps(facts, allow_nan=False)
    for svg in (folder / "plots").glob("*.svg"):
        assert ElementTree.parse(svg).getroot().tag.endswith("svg")
        assert not re.search(r"nan|inf", svg.read_text(encoding="utf-8")), svg.name
    assert not re.search(r"\b(nan|inf)\b|None\b", Page(folder).words)
    return result, facts


def plots(folder):
    return {path.stem for path in (folder / "plots").glob("*.png")}


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    options = {"method": "kmeans", "keep": 20, "native": folds(1)[0]}
    return folder, options, *reported(scored(200), folder, **options)


def test_the_report_opens_with_sizes_the_worst_distance_and_both_baselines(full):
    folder, _, result, facts = full
    worst = [facts["baselines"][method]["distance"]["worst"] for method in ("random", "truncation")]

    assert facts["verdict"].startswith(
        f"Kept 20 of 200 members (10%). The worst-placed member is {result.distance.max():.2f} Å from its "
        f"representative. At the same size that would be {worst[0]:.2f} Å with a random subset and "
        f"{worst[1]:.2f} Å with the best scores."
    )
    assert facts["verdict"] in " ".join(Page(folder).words.split())[:700]


def test_every_plot_is_an_inline_image_and_four_files(full):
    folder, *_ = full
    page = Page(folder)

    assert plots(folder) == ALWAYS | WITH_NATIVE | {"scores", "criterion"}
    assert {figure["id"] for figure in page.all("figure")} == plots(folder)
    assert len(page.all("img")) == len(plots(folder))
    links = [value for _, found in page.elements for name, value in found.items() if name in ("src", "href")]
    assert all(link.startswith("data:") for link in links)
    for name in plots(folder):
        files = {path.suffix: path.read_bytes() for path in (folder / "plots").glob(f"{name}.*")}
        assert imread(BytesIO(files[".png"])).std() > 0.02
        columns = json.loads(files[".json"])["columns"]
        header, *rows = files[".csv"].decode().splitlines()
        assert (header.split(","), len(rows)) == (list(columns), len(columns["x"]))
        assert ".svg" in files


def test_the_plots_hold_the_reductions_own_numbers(full):
    folder, _, result, facts = full
    ensemble, kept = result.ensemble, result.kept
    features = foldsift.usr(np.concatenate([folds(1), ensemble.ca]))

    assert plotted(folder, "landscape", "kept") == pytest.approx(
        np.stack([result.lrmsd, ensemble.scores])[:, kept]
    )
    assert plotted(folder, "criterion", "chosen")[0] == [result.clustering.k]
    assert plotted(folder, "clusters", "members")[1].tolist() == sorted(
        np.bincount(result.labels), reverse=True
    )
    assert plotted(folder, "scores", "all")[1].sum() == pytest.approx(100)
    expected = np.corrcoef(cdist(features[:1], features[1:])[0], result.lrmsd)[0, 1]
    assert facts["usr_correlation"] == pytest.approx({"pearson": expected, "members": 200}, abs=1e-4)


def test_the_same_reduction_gives_the_same_bytes(full, tmp_path):
    folder, options, *_ = full
    reported(scored(200), tmp_path, **options)
    first, second = (
        {name: path.read_bytes() for name, path in files_in(f).items()} for f in (folder, tmp_path)
    )
    assert first == second


@pytest.mark.parametrize("method", ["cover", "random", "truncation", "gmx-usr", "gromos"])
def test_the_coverage_curve_gives_what_the_method_leaves_at_each_size(method, tmp_path):
    ensemble = scored(150)
    reported(ensemble, tmp_path, method=method, keep=15)
    sizes, worst = plotted(tmp_path, "coverage", f"{method} at")

    assert len(sizes) >= 5
    for size, distance in list(zip(sizes, worst, strict=True))[:: len(sizes) // 3]:
        kept = foldsift.reduce(ensemble, method=method, keep=int(size)).kept
        assert distance == pytest.approx(kabsch(ensemble.ca, ensemble.ca[kept]).min(axis=1).max(), abs=0.01)


def test_on_a_large_ensemble_covers_curve_goes_on_with_the_farthest_members(monkeypatch, tmp_path):
    monkeypatch.setattr(coverage, "_QUICK_TO_COVER", 100)
    monkeypatch.setattr(coverage, "_GROWTH_PAIRS", 7 * 100)
    ensemble = scored(200)
    result, _ = reported(ensemble, tmp_path, keep=7)
    sizes, worst = plotted(tmp_path, "coverage", "as members")

    distances, expected = result.distance, []
    for _ in range(7):
        distances = np.minimum(distances, kabsch(ensemble.ca, ensemble.ca[[distances.argmax()]])[:, 0])
        expected.append(distances.max())
    assert worst[sizes > 7] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("share", "shown"), [(0, "0%"), (0.00144, "0.14%"), (0.2133, "21.3%"), (0.9996, "99.96%"), (1, "100%")]
)
def test_shares_keep_the_digits_that_tell_them_apart(share, shown):
    assert percent(share) == shown


def test_the_verdict_admits_it_when_random_does_better(tmp_path):
    ca = folds(200)
    one_basin_scores_best = Ensemble.from_arrays(ca, kabsch(ca, ca[:1])[:, 0])
    _, facts = reported(one_basin_scores_best, tmp_path, method="truncation", keep=20)
    assert "a random subset would have done better" in facts["verdict"]


@pytest.mark.parametrize(
    ("ca", "scores", "keep", "verdict"),
    [
        (folds(1), [3.0], 1, "Kept the only member."),
        (folds(2, residues=1), [0, 0], 1, "Kept 1 of 2"),
        (np.repeat(folds(1), 2000, axis=0), np.full(2000, -1e7), 1600, "is 0.00 Å from"),
        (folds(30), np.arange(30), 30, "Kept all 30 members."),
        (folds(30), [1e30, *[np.nan] * 4, *range(25)], 5, "the best scores"),
        (folds(30), [1, *[np.nan] * 29], 1, "the best scores"),
        (folds(8, residues=1000), np.arange(8), 6, "Kept 6 of 8"),
    ],
    ids=["one member", "one residue", "identical", "all kept", "wild scores", "one score", "long chain"],
)
def test_odd_ensembles_get_a_whole_report(ca, scores, keep, verdict, tmp_path):
    _, facts = reported(Ensemble.from_arrays(ca, scores), tmp_path, method="random", keep=keep, native=ca[0])
    assert verdict in facts["verdict"]
    assert plots(tmp_path) >= ALWAYS | {"scores", "lrmsd", "landscape"}


@pytest.mark.parametrize("scores", [None, np.full(40, np.nan)])
def test_without_scores_random_is_the_only_baseline(scores, tmp_path):
    _, facts = reported(Ensemble.from_arrays(folds(40), scores), tmp_path, keep=4)
    assert list(facts["baselines"]) == ["random"]
    assert plots(tmp_path) == ALWAYS


def test_a_table_of_features_is_reported_without_distances(tmp_path):
    whole = scored(100)
    table = replace(
        whole, atoms=whole.atoms[:0], blocks=[], features=foldsift.usr(whole.ca), lrmsd=np.linspace(2, 9, 100)
    )
    _, facts = reported(table, tmp_path, method="kmeans", k=3, keep=10)
    assert "no coordinates" in facts["verdict"]
    assert plots(tmp_path) == {"map", "clusters", "scores", "landscape", "lrmsd"}


def test_a_wild_energy_does_not_flatten_the_plot_and_is_owned_up_to(tmp_path):
    reported(Ensemble.from_arrays(folds(50), [1e6, *range(49)]), tmp_path, keep=5)
    assert plotted(tmp_path, "scores", "all")[0].max() < 50
    assert "Not drawn: 1 with far worse scores." in Page(tmp_path).words


def test_skipped_members_and_a_degenerate_clustering_come_before_any_plot(tmp_path):
    skipped = [Skipped(f"S_{i}", "run2.out", "it ends after 41 residues") for i in range(5000)]
    same = replace(Ensemble.from_arrays(np.repeat(folds(1), 30, axis=0), range(30)), skipped=skipped)
    result, _ = reported(same, tmp_path, method="gmx-usr")

    opening = Page(tmp_path).words.split("Coverage")[0]
    assert "5,000 more could not be used" in opening
    assert "S_0 in run2.out: it ends after 41 residues" in opening
    assert result.clustering.notes[0] in opening
    assert "S_4999" not in opening


def test_names_from_files_stay_text(tmp_path):
    names = np.full(20, f"{HOSTILE}\udcff")
    skipped = [Skipped(HOSTILE, HOSTILE, HOSTILE)]
    ensemble = replace(
        scored(20), names=names, sources=names, score_name=f"\x01{HOSTILE}", skipped=skipped, notes=[HOSTILE]
    )
    origin = {
        "version": "1",
        "params": {"chains": HOSTILE},
        "inputs": {"structures": [{"name": HOSTILE, "sha256": "0"}]},
    }
    write_report(foldsift.reduce(ensemble, keep=3), {"provenance": origin}, tmp_path)

    page = Page(tmp_path)
    assert page.words.count(HOSTILE) >= 13
    assert len(page.all("script")) == 2
    assert not any("onerror" in attributes for _, attributes in page.elements)
    assert HOSTILE[:20] in "".join(ElementTree.parse(tmp_path / "plots/scores.svg").getroot().itertext())


def test_the_report_stays_small_when_100_000_are_kept(tmp_path):
    n, rng = 250_000, np.random.default_rng(0)
    ensemble = Ensemble.from_arrays(folds(n, residues=4), rng.normal(size=n))
    small, kept = foldsift.reduce(ensemble, method="random", keep=1), np.arange(100_000)
    nearest = np.arange(n) % len(kept)
    table = replace(ensemble, features=rng.normal(size=(n, 12)))
    large = replace(small, ensemble=table, shapes=None, kept=kept, labels=nearest, representative=nearest)
    write_report(replace(large, lrmsd=rng.gamma(9, size=n)), {}, tmp_path)

    assert (tmp_path / "report.html").stat().st_size < 1e6
    assert "sample of 20,000 members" in Page(tmp_path).words
    assert plotted(tmp_path, "landscape", "kept")[1].min() == ensemble.scores[kept].min()


def test_the_map_recovers_a_flat_ensemble():
    plane = np.random.default_rng(0).normal(size=(300, 2)) * (5, 2)
    result = foldsift.reduce(scored(300), method="random", keep=3)
    table = replace(result.ensemble, features=plane @ np.linalg.qr(np.vander(np.arange(12.0), 2))[0].T)
    places, shown = embed(replace(result, ensemble=table, shapes=None), np.arange(300))

    assert shown == pytest.approx(1)
    assert cdist(places, places) == pytest.approx(cdist(plane, plane), abs=0.01)


def test_representatives_are_superposed_unmirrored_and_broken_between_chains():
    ca = folds(3, basins=1)
    ensemble = Ensemble.from_arrays(np.concatenate([ca, np.roll(ca, 12, axis=1)]))
    dimer = replace(ensemble.atoms, chain=np.repeat(["A", "B"], 12), residue_number=np.tile(np.arange(12), 2))
    dimer = replace(dimer, residue_name=np.full(24, "ALA"))
    drawn = Backbones.of(foldsift.reduce(replace(ensemble, atoms=dimer), keep=6), np.arange(6))

    apart = np.sqrt(((drawn.ca - drawn.ca[0]) ** 2).sum(axis=2).mean(axis=1))
    assert apart == pytest.approx(np.tile(kabsch(ca, ca[:1])[:, 0], 2), abs=0.02)
    assert kabsch(drawn.ca[:1], ca[:1]) < 0.02
    assert np.flatnonzero(drawn.joined == 0).tolist() == [11]
