"""Flags derived from an options record, which alone states their types, defaults and help."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from typing import Annotated, Any, TypeVar, dataclass_transform

from cyclopts import Parameter
from docstring_parser import DocstringStyle, parse_from_object

_Flags = TypeVar("_Flags")


@dataclass_transform(kw_only_default=True, frozen_default=True)
def flags_of(
    record: type[Any], *, without: Collection[str] = (), group: str = "Parameters"
) -> Callable[[type[_Flags]], type[_Flags]]:
    """Make a class a group of flags, with one for each field of the record.

    The class declares only what a command line spells differently, and flags of its own, which
    come first. A field that it declares again keeps the record's help, unless it has its own.
    """

    def derive(flags: type[_Flags]) -> type[_Flags]:
        declared = flags.__annotations__
        shared = {field.name: field for field in fields(record) if field.name not in without}
        helps = _field_docs(record) | _field_docs(flags)
        annotations = {}
        for name in (*(name for name in declared if name not in shared), *shared):
            if name not in declared:
                setattr(flags, name, shared[name].default)
            default = getattr(flags, name)
            parameter = Parameter(
                help=helps[name],
                show_default=default is not False and default not in (None, (), ""),
                negative=f"--no-{name.replace('_', '-')}" if default is True else (),
            )
            annotations[name] = Annotated[declared.get(name) or shared[name].type, parameter]
        flags.__annotations__ = annotations
        return Parameter(name="*", group=group)(dataclass(frozen=True, kw_only=True)(flags))

    return derive


def _field_docs(record: type[Any]) -> dict[str, str]:
    documented = parse_from_object(record, DocstringStyle.GOOGLE).params
    return {each.arg_name: " ".join((each.description or "").split()) for each in documented}


def changed(flags: Any) -> dict[str, Any]:
    """The flags that differ from their defaults."""
    values = vars(flags)
    return {f.name: values[f.name] for f in fields(flags) if values[f.name] != f.default}
