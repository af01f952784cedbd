"""A plugin's options are the fields of its dataclass. Their types and defaults describe them to the host."""

import dataclasses
import json
import re
import types
import typing
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, NewType, TypeVar

from parley.v1.plugin_pb2 import Option

Secret = NewType("Secret", str)
"""Text that a config may take from the environment or a file, and that the host never prints."""

T = TypeVar("T")

_SCALARS: dict[object, str] = {
    str: "string",
    Path: "path",
    Secret: "secret",
    bool: "bool",
    int: "int",
    float: "float",
    timedelta: "duration",
    Any: "any",
}
_SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0}


def option(
    default: Any = dataclasses.MISSING, *, doc: str = "", min: float | None = None, max: float | None = None
) -> Any:
    """Declare a field with help and bounds. With no default it is required. A duration's bounds are in seconds."""
    metadata = {"doc": doc, "min": min, "max": max}
    if isinstance(default, list | dict):
        return dataclasses.field(default_factory=default.copy, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


def describe(cls: type) -> list[Option]:
    """List the options of a class, which has none unless it is a dataclass."""
    hints = typing.get_type_hints(cls)
    if not dataclasses.is_dataclass(cls):
        if any(isinstance(value, dataclasses.Field) for value in vars(cls).values()):
            raise TypeError(f"{cls.__name__} has options, so it needs @dataclass")
        return []
    return [_describe_field(field, hints[field.name]) for field in dataclasses.fields(cls) if field.init]


def _describe_field(field: "dataclasses.Field[Any]", hint: Any) -> Option:
    described = _describe_type(hint, field.metadata.get("min"), field.metadata.get("max"))
    described.name, described.doc = field.name, field.metadata.get("doc", "")
    default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    described.required = default is dataclasses.MISSING
    if not described.required and default is not None and described.type not in ("object", "secret"):
        written = _written(default) if isinstance(default, str | Path | timedelta) else None
        described.default = json.dumps(default, default=_written) if written is None else written
    return described


def _written(value: object) -> str:
    return f"{value.total_seconds():f}".rstrip("0").rstrip(".") + "s" if isinstance(value, timedelta) else str(value)


def _describe_type(hint: Any, low: float | None, high: float | None) -> Option:
    hint = _without_none(hint)
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (list, dict):
        return Option(type="list" if origin is list else "map", item=_describe_type(arguments[-1], low, high))
    if origin is Literal:
        return Option(type=_SCALARS[type(arguments[0])], choices=[str(choice) for choice in arguments])
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return Option(type="object", fields=describe(hint))
    if hint not in _SCALARS:
        raise TypeError(f"an option cannot have the type {hint}")
    return Option(type=_SCALARS[hint], min=low, max=high)


def _without_none(hint: Any) -> Any:
    if typing.get_origin(hint) not in (typing.Union, types.UnionType):
        return hint
    others = [argument for argument in typing.get_args(hint) if argument is not type(None)]
    return others[0] if len(others) == 1 else Any


def build(cls: type[T], values: dict[str, Any]) -> T:
    """Make an instance from options that the host has checked against the description."""
    hints = typing.get_type_hints(cls)
    return cls(**{name: _convert(value, hints.get(name, Any)) for name, value in values.items()})


def _convert(value: Any, hint: Any) -> Any:
    hint = _without_none(hint)
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is list:
        return [_convert(item, arguments[0]) for item in value]
    if origin is dict:
        return {key: _convert(item, arguments[1]) for key, item in value.items()}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return build(hint, value)
    if hint is timedelta:
        seconds = sum(float(size) * _SECONDS[unit] for size, unit in re.findall(r"([\d.]+)([^\d.]+)", value))
        return timedelta(seconds=-seconds if value.startswith("-") else seconds)
    return hint(value) if hint in (Path, float) else value
