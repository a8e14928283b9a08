"""The paper's method beside its peers. Needs the `peers` extra.

    python -m benchmarks.paper [ENSEMBLE]             speed and memory, with parts of the slow peers timed
    python -m benchmarks.paper [ENSEMBLE] --quality   the searches for k, beside scikit-learn around our k
    python -m benchmarks.paper [ENSEMBLE] --every-k   the same, beside its whole searches: over an hour

ENSEMBLE is any path that foldsift reads. By default it is 250,000 generated decoys of 1ail.
"""

import argparse
import os
import tempfile
import warnings
from pathlib import Path

import numpy as np
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import GetUSR
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from benchmarks.ensembles import generated
from benchmarks.harness import header, in_process, row, timed
from foldsift.clustering.gmm import parameter_count
from foldsift.clustering.methods import METHODS, cluster
from foldsift.formats.reading import read
from foldsift.geometry.usr import usr

CLUSTER_ALONE = (
    "import sys, numpy; from foldsift.clustering.methods import cluster;"
    "cluster(numpy.load(sys.argv[1]), sys.argv[2])"
)


def numpy_usr(members):
    def moments(point):
        offsets = members - point[:, None]
        distances = np.sqrt(np.einsum("nij,nij->ni", offsets, offsets))
        mean = distances.mean(axis=1)
        deviations = distances - mean[:, None]
        squares = deviations * deviations
        variance = squares.mean(axis=1)
        features.extend([mean, variance, (squares * deviations).mean(axis=1) / variance**1.5])
        return distances

    features, each = [], np.arange(len(members))
    from_centroid = moments(members.mean(axis=1))
    moments(members[each, from_centroid.argmin(axis=1)])
    from_farthest = moments(members[each, from_centroid.argmax(axis=1)])
    moments(members[each, from_farthest.argmax(axis=1)])
    return np.column_stack(features)


def compare(work, ours, peer, target):
    row(work, f"{ours:.3g} s", f"{peer:,.1f} s", f"{peer / ours:.0f}×", f"{target}×")


def time_usr(members):
    part = members[:5000]
    molecule = Chem.MolFromSmiles(".".join("C" * members.shape[1]))
    for atoms in part:
        conformer = Chem.Conformer(len(atoms))
        conformer.SetPositions(atoms.astype(float))
        molecule.AddConformer(conformer, assignId=True)
    peers = {
        "RDKit": timed(lambda: [GetUSR(molecule, confId=i) for i in range(len(part))], 3)[0],
        "numpy": timed(lambda: [numpy_usr(piece) for piece in np.array_split(part, len(part) // 100 + 1)], 3)[
            0
        ],
    }
    seconds, features = timed(lambda: usr(members), 3)
    np.testing.assert_allclose(features[:100], numpy_usr(part[:100].astype(float)), rtol=1e-4, atol=1e-4)
    name = min(peers, key=peers.get)
    work = f"USR, {members.shape[1]} atoms, against {name} (timed on {len(part):,})"
    compare(work, seconds, peers[name] * len(members) / len(part), 25)
    return features


def time_clusterings(features):
    def ours(method):
        cluster(features[:300], method)  # loads the kernels
        return timed(lambda: cluster(features, method))[0]

    peer, _ = timed(lambda: [KMeans(k, n_init=1, random_state=0).fit(features) for k in (6, 16, 26, 36)])
    compare("k-means search (peer: 4 of the 390 runs timed)", ours("kmeans"), peer * 390 / 4, 10)

    peer, _ = timed(lambda: GaussianMixture(26, random_state=0).fit(features))
    compare("GMM search (peer: the middle k of 49 timed)", ours("gmm"), peer * 49, 20)

    part = features[:50_000]
    seconds, found = timed(lambda: cluster(part, "hierarchical"), 3)
    peer, theirs = timed(lambda: AgglomerativeClustering(found.k, linkage="single").fit(part))
    verdict = "the same" if adjusted_rand_score(found.labels, theirs.labels_) == 1 else "A DIFFERENT"
    compare(f"Single linkage and its cut, {len(part):,} ({verdict} partition)", seconds, peer, 20)

    outermost = features[np.argsort(-np.linalg.norm(features - features.mean(axis=0), axis=1))[:3000]]
    tree, radius = KDTree(features), 0.1 * pdist(outermost).max()
    part = features[:: len(features) // 1000 + 1]
    peer, _ = timed(lambda: tree.query_ball_point(part, radius, return_length=True))
    work = f"gmx-usr (peer: {len(part):,} members' counts timed)"
    compare(work, ours("gmx-usr"), peer * len(features) / len(part), 50)


def speed(members):
    os.environ["FOLDSIFT_THREADS"] = "1"
    header(f"{len(members):,} members, one thread", "Ours", "Peer", "Ratio", "Target")
    with threadpool_limits(1):
        time_clusterings(features := time_usr(members))
    header("Clustering their features", "Peak memory", "Target")
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "features.npy"), features)
        for method in METHODS:
            row(method, f"{in_process('-c', CLUSTER_ALONE, path, method)[1]:.2f} GB", "2 GB")


def check_kmeans(features, every_k):
    """The curve is convex, so the chord's ends and three k on each side of ours show if its knee is near."""
    found = cluster(features, "kmeans")
    ks = found.curve.ks
    ks = ks if every_k else ks[(abs(ks - found.k) <= 3) | np.isin(ks, ks[[0, -1]])]
    errors = np.array([KMeans(k, n_init=10, random_state=0).fit(features).inertia_ for k in ks])
    x, y = (ks - ks[0]) / np.ptp(ks), (errors - errors[-1]) / (errors[0] - errors[-1])
    clusters = [features[found.labels == label] for label in range(found.k)]
    error = sum(len(rows) * rows.var(axis=0).sum() for rows in clusters)
    row(f"k-means: k (peer: {len(ks)} values tried)", found.k, ks[np.abs(x + y - 1).argmax()], "within 2")
    row("k-means: SSE at our k", f"{error:.5g}", f"{errors[ks == found.k][0]:.5g}", "within 1%")


def check_gmm(features, every_k):
    curve, n = cluster(features, "gmm").curve, len(features)
    ours = curve.ks[curve.values.argmin()]
    likelihood = (parameter_count(ours, 12, "full") * np.log(n) - curve.values.min()) / (2 * n)
    warnings.simplefilter("ignore", ConvergenceWarning)
    fits = {k: GaussianMixture(k, random_state=0).fit(features) for k in (curve.ks if every_k else [ours])}
    theirs = min(fits, key=lambda k: fits[k].bic(features))
    for k in dict.fromkeys([ours, theirs]):
        work = f"GMM: mean log-likelihood, ours at k = {ours} and its at {k}"
        row(work, f"{likelihood:.3f}", f"{fits[k].score(features):.3f}", "at most 0.05 lower")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ensemble", nargs="?")
    parser.add_argument("--quality", action="store_true")
    parser.add_argument("--every-k", action="store_true")
    given = parser.parse_args()
    members = read(given.ensemble or generated()).coordinates()
    if given.quality or given.every_k:
        features = usr(members)
        header(f"{len(features):,} members", "Ours", "scikit-learn", "Target")
        check_kmeans(features, given.every_k)
        check_gmm(features, given.every_k)
    else:
        speed(members)
