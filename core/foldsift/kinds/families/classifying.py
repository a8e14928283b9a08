"""The steps that train a classifier and use it."""

from pathlib import Path
from typing import Any

from foldsift.errors import InputError
from foldsift.families.calls import UNKNOWN, Verdicts
from foldsift.families.inputs import as_labelled, as_labels, as_sequences
from foldsift.families.model import Model
from foldsift.families.parameters import ClassifyParameters, TrainParameters
from foldsift.families.scoring import score_calls
from foldsift.kinds.families import MODEL
from foldsift.kinds.families.shards import joined_parts, plan, save_part, shared
from foldsift.kinds.families.truth import checked_sequences, with_score
from foldsift.kinds.kind import Job, Shard, Stage

_FITTED = f"work/{MODEL}"


def _fit(job: Job[Any], path: Path) -> Model:
    model = Model.fit(as_labelled(job.inputs["train"], job.input("labels")), job.params)
    path.parent.mkdir(exist_ok=True)
    model.save(path)
    return model


def _train(job: Job[TrainParameters], out: Path) -> None:
    sequences, families, _, notes = _fit(job, out / MODEL).training
    verdict = f"Trained {job.params.method} on {len(sequences):,} sequences of {len(families):,} families."
    job.summarise(
        {"verdict": verdict, "sequences": len(sequences), "families": len(families), "notes": notes}, out
    )


def _train_to_classify(job: Job[ClassifyParameters], out: Path) -> None:
    _fit(job, out / _FITTED)


def _model(job: Job[ClassifyParameters]) -> Model:
    if not (source := job.input("model")):
        return Model.load(job.files[_FITTED])
    path = source.fetch()
    model = Model.load(path / MODEL if path.is_dir() else path, source.name)
    for name, value in job.params.model_dump(exclude_unset=True, exclude={"shard_size"}).items():
        if value != (trained := getattr(model.params, name)):
            raise InputError(f"{source.name} was trained with {name} {trained}. For {value}, train it again.")
    return model


def _split_queries(job: Job[ClassifyParameters]) -> list[Shard]:
    return plan(
        len(checked_sequences(job, "queries")), len(_model(job).training.sequences), job.params.shard_size
    )


def _classify_shard(job: Job[ClassifyParameters], shard: Shard, out: Path) -> None:
    queries, classifier = shared(job, lambda: (as_sequences(job.inputs["queries"]), _model(job).classifier))
    save_part(classifier(queries.take(slice(shard["start"], shard["stop"]))), shard, out)


def _write_calls(job: Job[ClassifyParameters], out: Path) -> None:
    model = _model(job)
    calls = model.calls(as_sequences(job.inputs["queries"]), Verdicts(*joined_parts(job)))
    calls.write(out / "families.tsv")
    total, unknown = len(calls.ids), calls.families.count(UNKNOWN)
    facts: dict[str, Any] = {
        "verdict": f"Named the family of {total - unknown:,} of {total:,} sequences; {unknown:,} unknown.",
        "sequences": total,
        "unknown": unknown,
        "families": len(calls.trained),
        "model": model.params.model_dump(),
        "notes": model.training.notes,
    }
    if source := job.input("truth"):
        truth = as_labels(source, calls.ids)
        facts = with_score(facts, score_calls(calls, truth), truth.notes, out)
    job.summarise(facts, out)


TRAIN = [Stage("train", _train)]
CLASSIFY = [
    Stage("train", _train_to_classify, needed=lambda job: "model" not in job.inputs),
    Stage("classify", _write_calls, _split_queries, _classify_shard),
]
