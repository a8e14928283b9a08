"""The steps that compare and draw the paper's trees."""

from pathlib import Path

from foldsift.families.distance import write_matrix
from foldsift.families.drawing import draw
from foldsift.families.inputs import as_sequences
from foldsift.families.parameters import DrawParameters, TreeParameters
from foldsift.kinds.kind import Job, Stage


def _write_distances(job: Job[TreeParameters], out: Path) -> None:
    write_matrix(sequences := as_sequences(job.inputs["sequences"]), out / "distances.tsv", job.params)
    job.summarise(
        {"verdict": f"Compared {len(sequences):,} sequences, all against all.", "sequences": len(sequences)},
        out,
    )


def _draw(job: Job[DrawParameters], out: Path) -> None:
    figure = draw(job.inputs["sequences"], job.input("labels"), job.params, out)
    nodes = len(figure.numbers["context"])
    job.summarise({"verdict": f"{figure.title}: {nodes:,} contexts.", "contexts": nodes}, out)


DISTANCES = [Stage("distances", _write_distances)]
TREE = [Stage("draw", _draw)]
