"""The base of every job's parameters. REST schemas, flags and web forms all come from such a model."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from foldsift.errors import InputError


def option(default: Any, description: str, **bounds: Any) -> Any:
    """A field that most users should see. A default of `...` makes it required."""
    return Field(default, description=description, **bounds)


def advanced(default: Any, description: str, **bounds: Any) -> Any:
    """A field that forms fold away."""
    return Field(default, description=description, json_schema_extra={"advanced": True}, **bounds)


Seed = Annotated[
    int, advanced(1, "The same seed gives the same result on any number of cores.", ge=0, lt=2**32)
]


class Parameters(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, /, **values: Any) -> Self:
        """The model, or an `InputError` that names each bad field."""
        try:
            return cls(**values)
        except ValidationError as error:
            faults = (
                ": ".join([*map(str, fault["loc"][:1]), fault["msg"].removeprefix("Value error, ")])
                for fault in error.errors()
            )
            raise InputError("; ".join(faults)) from None

    @classmethod
    def part_of(cls, larger: "Parameters") -> Self:
        """This model's fields, taken from one that has them all."""
        return cls(**larger.model_dump(include=set(cls.model_fields)))
