"""Predictors and simulations write each model several times, and people pack them. It should count once."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from foldsift.formats.containers.files import folder_of, stem, suffix, unpacked_name

_VERSIONS = (
    (r"(.*)\.pdb", r"(.*)\.cif"),
    (r"(.*)\.xtc", r"(.*)\.trr", r"(.*)\.dcd", r"(.*)\.nc"),
    # AlphaFold 2 and ColabFold
    (r"(.*[/_])relaxed_([^/]*)", r"(.*[/_])unrelaxed_([^/]*)"),
    (r"(.*/)ranked_\d+\.\w+", r"(.*/)(?:un)?relaxed_model_\d[^/]*"),
    # AlphaFold 3 repeats its best sample
    (r"(.*/)seed-\d+_sample-\d+/[^/]*model\.cif", r"(.*/)[^/]*_model\.cif"),
    # BioEmu
    (r"(.*/)samples_md_equil\.xtc", r"(.*/)samples_sidechain_rec\.xtc", r"(.*/)samples\.xtc"),
)
"""Paths, with the preferred version first. Those whose groups agree hold the same models."""
_MARKS = re.compile(r"relaxed_|\.(cif|xtc|trr|dcd|nc)")
"""A quick way to pass a folder of ordinary decoys."""


def other_versions(sizes: Mapping[str, int]) -> set[str]:
    """Among files with these numbers of structures, those whose models another version also holds."""
    if not any(map(_MARKS.search, sizes)):
        return set()
    paths, found = {name: f"{folder_of(name)}{stem(name)}.{suffix(name)}" for name in sizes}, set[str]()
    for patterns in _VERSIONS:
        compiled = [re.compile(pattern) for pattern in patterns]
        models: dict[tuple[str, ...], dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        for name in sizes.keys() - found:
            for version, pattern in enumerate(compiled):
                if match := pattern.fullmatch(paths[name]):
                    models[match.groups()][version].append(name)
                    break
        for versions in models.values():
            fullest = max(
                sorted(versions), key=lambda version: sum(sizes[name] for name in versions[version])
            )
            found.update(name for version, names in versions.items() if version != fullest for name in names)
    return found


class Contents(NamedTuple):
    name: str
    layers: int
    digest: tuple[int, int]
    """The number of its input, and a checksum of what it holds."""


def packed_copies(files: Sequence[Contents]) -> set[int]:
    """The places of those that another file holds too, under the same name and less packed, or in its place.

    So `run/m1.pdb` outranks `m1.pdb.gz` and the `m1.pdb` in any archive, and `run.tar` its twin `run.zip`.
    """
    if not any(file.layers for file in files):
        return set()
    least, taken, found = dict[object, int](), set[object](), set[int]()
    for place, (name, layers, digest) in sorted(enumerate(files), key=lambda item: item[1].layers):
        path = unpacked_name(name)
        if least.setdefault((digest, path.rpartition("/")[2]), layers) < layers or (digest, path) in taken:
            found.add(place)
        taken.add((digest, path))
    return found
