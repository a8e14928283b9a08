"""The steps of clustering. Shards find close relatives, and the merge links them."""

from pathlib import Path
from typing import Any

from foldsift.families.clusters import check_size, close_relatives, each_alone, find_clusters
from foldsift.families.inputs import as_labels, as_sequences
from foldsift.families.parameters import ClusterParameters
from foldsift.families.scoring import score_clusters
from foldsift.families.search import Hits
from foldsift.kinds.families.shards import joined_parts, plan, save_part, shared
from foldsift.kinds.families.truth import checked_sequences, with_score
from foldsift.kinds.kind import Job, Shard, Stage


def _split_sequences(job: Job[ClusterParameters]) -> list[Shard]:
    check_size(sequences := checked_sequences(job, "sequences"), job.params)
    if job.params.method != "forest":
        return []
    return plan(len(sequences), len(sequences), job.params.shard_size)


def _search_shard(job: Job[ClusterParameters], shard: Shard, out: Path) -> None:
    library = shared(job, lambda: each_alone(as_sequences(job.inputs["sequences"])))
    save_part(close_relatives(library, slice(shard["start"], shard["stop"])), shard, out)


def _write_clusters(job: Job[ClusterParameters], out: Path) -> None:
    close = Hits(*joined_parts(job)) if job.params.method == "forest" else None
    clusters = find_clusters(as_sequences(job.inputs["sequences"]), job.params, close)
    clusters.write(out / "clusters.tsv")
    sizes, total = clusters.sizes, len(clusters.ids)
    singletons = int((sizes == 1).sum())
    facts: dict[str, Any] = {
        "verdict": f"{total:,} sequences form {len(sizes):,} clusters, {singletons:,} of them singletons.",
        "sequences": total,
        "clusters": len(sizes),
        "singletons": singletons,
        "notes": clusters.notes,
    }
    if source := job.input("truth"):
        truth = as_labels(source, clusters.ids)
        facts = with_score(
            facts, score_clusters(clusters.ids, clusters.labels.tolist(), truth), truth.notes, out
        )
    job.summarise(facts, out)


CLUSTER = [Stage("cluster", _write_clusters, _split_sequences, _search_shard)]
