"""Settings are frozen pydantic models that refuse what they do not know."""

import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from phonetrack.errors import InputError, unknown_name
from phonetrack.registry import Registry


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _listed(cls, value: Any, info: ValidationInfo) -> Any:
        """A list may be written `a,b`, as one types it on a command line."""
        if get_origin(cls.model_fields[str(info.field_name)].annotation) is tuple and not isinstance(
            value, list | tuple
        ):
            return [item.strip() for item in str(value).split(",") if item.strip()]
        return value

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """A copy with `changes` laid over it. Nested settings change only in the keys given."""
        try:
            return self.model_validate(merged(self.model_dump(), changes))
        except ValidationError as error:
            raise InputError("\n".join(self._explain(problem) for problem in error.errors())) from None

    def _explain(self, problem: Mapping[str, Any]) -> str:
        name, given = ".".join(map(str, problem["loc"])), problem["input"]
        if problem["type"] == "value_error" and isinstance(given, Mapping):  # some settings do not go together
            return f"Settings{f' of {name}' * bool(name)}: {problem['msg'].removeprefix('Value error, ')}."
        if problem["type"] != "extra_forbidden":
            return f"Setting '{name}' cannot be {given!r}: {problem['msg'].removeprefix('Value error, ')}"
        name = next(_dotted_names({name: given}), name)
        return str(unknown_name("setting", name, _dotted_names(self.model_dump())))


def checked_name(registry: Registry) -> Callable[[str], str]:
    """A validator for a setting that names a class."""

    def validate(name: str) -> str:
        try:
            return registry.spelling(name)
        except InputError as error:
            raise ValueError(str(error)) from None

    return validate


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Nested dictionaries joined key by key, `changes` winning."""
    result = dict(base)
    for key, value in changes.items():
        both_nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both_nested else value
    return result


def assignments(texts: Iterable[str]) -> dict[str, Any]:
    """Nested settings from texts such as "train.epochs=10". A value is TOML, or else plain text."""
    result: dict[str, Any] = {}
    for text in texts:
        name, equals, written = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"'{text}' is not of the form KEY=VALUE.")
        try:
            value = tomllib.loads(f"value = {written}")["value"]
        except tomllib.TOMLDecodeError:
            value = written
        for key in reversed(name.split(".")):
            value = {key: value}
        result = merged(result, value)
    return result


def _dotted_names(tree: Mapping[str, Any]) -> Iterator[str]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from (f"{key}.{name}" for name in _dotted_names(value))
        else:
            yield key
