"""What a user can choose when clustering, selecting and comparing."""

import re
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, model_validator

from foldsift.errors import InputError
from foldsift.parameters import Parameters, Seed, advanced, option

PaperMethod = Literal["kmeans", "gmm", "hierarchical", "gmx-usr"]
ClusterMethod = Literal[PaperMethod, "gromos"]
Method = Literal["cover", ClusterMethod, "truncation", "random"]
PAPER_METHODS = get_args(PaperMethod)
CLUSTER_METHODS = get_args(ClusterMethod)

DEFAULT_SHARE = 0.1
DEFAULT_MOST = 10_000
GROMOS_RADIUS = 2.0

USED_BY = {
    "k": ("kmeans", "gmm", "hierarchical"),
    "covariance": ("gmm",),
    "cutoff": ("gmx-usr",),
    "sample": ("gmx-usr", "gromos"),
    "radius": ("cover", "gromos"),
    "width": PAPER_METHODS,
    "pick": PAPER_METHODS,
}
"""The options that only some methods take. Giving one to another method is a mistake, and is refused."""


def _count_or_share(value: Any) -> int | str | None:
    if value is None:
        return None
    text = str(value).strip()
    if re.fullmatch(r"[0-9]{1,12}", text) and int(text) > 0:
        return int(text)
    if (share := re.fullmatch(r"([0-9]*\.?[0-9]+) *%", text)) and 0 < float(share[1]) <= 100:
        return f"{share[1]}%"
    raise ValueError(f"{text!r} is neither a count such as 500 nor a share such as 5%")


Keep = Annotated[int | str | None, BeforeValidator(_count_or_share)]


class AtomChoice(Parameters):
    atoms: Literal["ca", "backbone", "heavy"] = advanced("ca", "The atoms that RMSD compares.")
    chains: str | None = advanced(None, "Compare only these chains, as in A,B.", max_length=1000)
    residues: str | None = advanced(
        None, "Compare only these residues, as in 10-50,B:3-40.", max_length=10_000
    )
    swap: bool = advanced(True, "Let identical chains swap places.")


class MethodOptions(AtomChoice):
    k: int | None = advanced(None, "The number of clusters. By default it is searched for.", ge=1)
    covariance: Literal["full", "tied", "diag", "spherical"] = advanced("full", "The covariances of gmm.")
    cutoff: float = advanced(0.1, "The cutoff of gmx-usr, as a share of the largest distance.", gt=0, le=1)
    sample: int | None = advanced(
        None, "Approximate gmx-usr or gromos from this many members. By default they are exact.", ge=1
    )
    radius: float | None = option(
        None,
        "In Å. With cover, every member lies within it of a kept one. "
        f"With gromos, the cutoff ({GROMOS_RADIUS:g} by default).",
        gt=0,
    )
    seed: Seed = 1

    def refuse_unused(self, *methods: str) -> None:
        for name, users in USED_BY.items():
            field = type(self).model_fields.get(name)
            if field and getattr(self, name) != field.default and not set(methods) & set(users):
                hint = (
                    " Give gromos its cutoff as radius, in Å."
                    if (name, *methods) == ("cutoff", "gromos")
                    else ""
                )
                raise InputError(
                    f"{name} is an option of {', '.join(users)}, not of {', '.join(methods)}.{hint}"
                )


class ClusterParameters(MethodOptions):
    method: ClusterMethod = option("kmeans", "How to cluster.")

    @model_validator(mode="after")
    def _options_fit(self) -> Self:
        self.refuse_unused(self.method)
        return self


class Size(Parameters):
    keep: Keep = option(
        None,
        f"How many to keep: a count, or a share such as 5%. By default {DEFAULT_SHARE:.0%}, at most "
        f"{DEFAULT_MOST:,}; the paper's methods keep one a score bin, and gromos one a cluster.",
    )


class SelectionOptions(MethodOptions, Size):  # forms list the last base's fields first
    width: float = advanced(0.01, "The width of the paper's score bins, when keep is not given.", gt=0)
    pick: Literal["random", "lowest"] = advanced("random", "Which member of a score bin to keep.")

    def count(self, members: int) -> int:
        """How many of so many members `keep` asks for."""
        if self.keep is None:
            return min(max(1, round(DEFAULT_SHARE * members)), DEFAULT_MOST)
        if isinstance(self.keep, str):
            return max(1, round(float(self.keep[:-1]) * members / 100))
        if self.keep > members:
            raise InputError(f"cannot keep {self.keep:,} of {members:,} members. Ask for fewer.")
        return self.keep

    def for_method(self, method: str, **changes: Any) -> "ReduceParameters":
        """These options, less those that the method has no use for."""
        names = (name for name in SelectionOptions.model_fields if method in USED_BY.get(name, [method]))
        return ReduceParameters.checked(
            **{name: getattr(self, name) for name in names} | changes, method=method
        )


class ReduceParameters(SelectionOptions):
    method: Method = option("cover", "How to choose the members to keep.")

    @model_validator(mode="after")
    def _options_fit(self) -> Self:
        self.refuse_unused(self.method)
        if self.method == "cover" and self.keep is not None and self.radius is not None:
            raise InputError("cover takes keep or radius, not both: each decides the other.")
        return self

    @property
    def clustering(self) -> ClusterParameters | None:
        """The clustering that the method starts from, if any."""
        return ClusterParameters.part_of(self) if self.method in CLUSTER_METHODS else None


def _listed(value: Any) -> Any:
    return re.findall(r"[^,\s]+", value) if isinstance(value, str) else value


class CompareParameters(SelectionOptions):
    methods: Annotated[tuple[Method, ...] | None, BeforeValidator(_listed)] = option(
        None,
        "The methods to compare, separated by commas. By default all that the input allows, except gromos.",
        min_length=1,
        max_length=len(get_args(Method)),
    )
