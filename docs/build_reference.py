"""Write reference.md from the docstrings. One that leaves something out is an error."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import griffe

import edgewise

PAGE = Path(__file__).with_name("reference.md")
OPENING = """# Python reference

`make reference` builds this page from the docstrings. [Python](python.md) is the overview. The
examples follow `import edgewise as ew` and `import pandas as pd`, and read the files of:

```sh
edgewise simulate lucas -o lucas
edgewise simulate genetic -o genetic
```"""
# Each table of keywords: the record with their meanings, and the dictionary with their types.
TABLES = {
    "Causal keywords": ("causal.options.CausalOptions", "CausalKeywords"),
    "Layers keywords": ("layers.options.LayersOptions", "LayersKeywords"),
    "Selection keywords": ("api.options.SelectionOptions", "SelectionKeywords"),
    "Reading keywords": ("data.options.ReadOptions", "ReadKeywords"),
    "Running keywords": ("api.options.RunOptions", "RunKeywords"),
}
# Members that only edgewise itself calls.
INTERNAL = {"files", "required_names"}


def build() -> str:
    package = griffe.load("edgewise")
    public = {name: package[name].final_target for name in edgewise.__all__ if name[0] != "_"}
    names = sorted(public, key=lambda name: (not public[name].is_function, name))
    blocks = [OPENING, " · ".join(map(_link, [*names, *TABLES]))]
    for name in names:
        blocks += [f"## {name}", *_entry(public[name])]
    for title, (record, types) in TABLES.items():
        blocks += [f"## {title}", _keywords(package[record], package[f"api.keywords.{types}"])]
    return re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", "\n\n".join(blocks)) + "\n"


def _entry(item: griffe.Object) -> Iterator[str]:
    if item.is_attribute:
        yield from (f"`{item.value}`", item.docstring.value)
        return
    sections = _sections(item)
    if item.is_function or "parameters" in sections:
        yield from _callable(item, item.name)
    else:
        yield sections["text"]
    if item.is_class:
        members = _members(item)
        rows = [(f"`{each.name}`", each.description) for each in sections.get("attributes", ())]
        rows += [(f"`{m.name}`", _sections(m)["text"]) for m in members if not m.is_function]
        if rows:
            yield _table(("attribute", "meaning"), rows)
    for kind, text in _needed(sections, "examples", item):
        yield f"```pycon\n{text}\n```" if kind.value == "examples" else text
    if item.is_class:
        for method in (member for member in members if member.is_function):
            yield from (f"### {item.name}.{method.name}", *_callable(method, method.name))


def _members(item: griffe.Class) -> list[griffe.Object]:
    """Its methods and properties, with those of a base that has no entry of its own."""
    owners = [item, *(base for base in item.mro() if base.name not in edgewise.__all__)]
    return [
        member
        for owner in owners
        for name, member in owner.members.items()
        if name[0] != "_" and name not in INTERNAL
        if member.is_function or "property" in member.labels
    ]


def _callable(item: griffe.Function | griffe.Class, name: str) -> Iterator[str]:
    sections = _sections(item)
    parameters = [each for each in item.parameters if each.name not in ("self", "cls")]
    yield f"```python\n{_signature(name, parameters)}\n```"
    yield sections["text"]
    meanings = {each.name.lstrip("*"): each.description for each in sections.get("parameters", ())}
    if list(meanings) != [each.name for each in parameters]:
        raise ValueError(f"The Args of {item.path} differ from its parameters.")
    if parameters:
        rows = [(f"`{each.name}`", _type(each, item), meanings[each.name]) for each in parameters]
        yield _table(("parameter", "type", "meaning"), rows)
    if item.is_function and str(item.returns) != "None":
        text = " ".join(each.description for each in _needed(sections, "returns", item))
        yield f"**Returns** `{item.returns}`. {text}"


def _signature(name: str, parameters: list[griffe.Parameter]) -> str:
    parts = []
    for each in parameters:
        if each.kind is griffe.ParameterKind.keyword_only and "*" not in parts:
            parts.append("*")
        if each.kind is griffe.ParameterKind.var_keyword:
            parts.append(f"**{each.name}")
        else:
            parts.append(each.name if each.required else f"{each.name}={each.default}")
    return textwrap.fill(f"{name}({', '.join(parts)})", 100, subsequent_indent="    ")


def _type(parameter: griffe.Parameter, item: griffe.Object) -> str:
    """Its annotation, or links to the tables of the keywords that it stands for."""
    if parameter.kind is not griffe.ParameterKind.var_keyword:
        return f"`{parameter.annotation}`"
    if not (unpacked := re.fullmatch(r"Unpack\[(\w+)\]", str(parameter.annotation))):
        raise ValueError(f"The keywords of {item.path} have no types.")
    keywords = item.package[f"api.keywords.{unpacked[1]}"]
    names = {each.name for each in (keywords, *keywords.mro())}
    return ", ".join(_link(title) for title, (_, types) in TABLES.items() if types in names)


def _keywords(record: griffe.Class, types: griffe.Class) -> str:
    rows = [
        (f"`{name}`", f"`{key.annotation}`", _default(record[name]), record[name].docstring.value)
        for name, key in types.members.items()
    ]
    return _table(("keyword", "type", "default", "meaning"), rows)


def _default(field: griffe.Attribute) -> str:
    text = str(field.value)
    return "" if text.startswith("field(") or text == "()" else f"`{text}`"


def _sections(item: griffe.Object) -> dict:
    if item.docstring is None:
        raise ValueError(f"{item.path} has no docstring.")
    sections = item.docstring.parse(
        "google", warnings=False, returns_named_value=False, returns_multiple_items=False
    )
    return {section.kind.value: section.value for section in sections}


def _needed(sections: dict, kind: str, item: griffe.Object) -> list:
    if kind not in sections:
        raise ValueError(f"The docstring of {item.path} has no {kind}.")
    return sections[kind]


def _table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows)
    lines = [f"| {' | '.join(row)} |" for row in (headings, *cells)]
    return "\n".join([lines[0], "|" + "---|" * len(headings), *lines[1:]])


def _link(title: str) -> str:
    return f"[{title}](#{title.lower().replace(' ', '-')})"


if __name__ == "__main__":
    PAGE.write_text(build(), encoding="utf-8", newline="")
