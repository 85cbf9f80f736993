"""Graphviz's DOT. The reader also takes dagitty, which adds arrows to the same grammar."""

import re
from itertools import product

from edgewise.messages import InputError
from edgewise.report import look
from edgewise.report.claims import numbers, strengths
from edgewise.report.exports.names import escaper, unescape
from edgewise.report.exports.parsed import ParsedGraph
from edgewise.report.exports.records import triples
from edgewise.report.kinds import KINDS, Mark
from edgewise.result import Result

_SKIPPED = r"\s+|//[^\n]*|\#[^\n]*|/\*.*?\*/"
OPENING = re.compile(
    rf"""\A(?:{_SKIPPED})*+(strict\s+)?(digraph|graph|dag|pdag|mag|pag)\b\s*("[^"]*"|[\w.]+)?\s*\{{""",
    re.IGNORECASE | re.DOTALL,
)
_TOKEN = re.compile(
    rf"""{_SKIPPED}
    | (?P<arrow> <-[>@]? | @-[>@-] | --@ | -[->] )
    | "(?P<quoted> (?:\\"|[^"])*+ )"
    | <(?P<markup> (?:[^<>]|<[^<>]*>)*+ )>
    | (?P<word> -?[\w.]+ )
    | (?P<sign> . )""",
    re.VERBOSE | re.DOTALL,
)
_SHAPES: dict[Mark, str] = {"tail": "none", "arrow": "normal", "circle": "odot"}
_MARKS = {shape: mark for mark, shape in _SHAPES.items()}
# A backslash cannot be quoted, and dagitty keeps "graph" and "node" for its own settings.
_escape = escaper(r"\\|\A(g(?=raph\Z)|n(?=ode\Z))")


def quoted(name: str) -> str:
    return '"' + _escape(name).replace('"', '\\"') + '"'


def write(result: Result) -> str:
    lines = ["digraph edgewise {", "  node [shape=box, style=rounded, fontname=Helvetica];"]
    lines += [f"  {quoted(name)};" for name in result.nodes["name"].tolist()]
    weights = numbers(result.edges, "weight").tolist()
    widths = look.thicknesses(strengths(result.edges)).tolist()
    for (source, target, kind), weight, width in zip(triples(result), weights, widths, strict=True):
        style = (
            f'kind="{kind}", color="{look.SIGN_COLOURS[look.sign(weight)]}", penwidth={width:.1f}'
        )
        if kind == "undirected":
            style += ", dir=none"
        elif kind != "directed":
            tail, head = _SHAPES[KINDS[kind].at_source], _SHAPES[KINDS[kind].at_target]
            style += f", dir=both, arrowtail={tail}, arrowhead={head}"
        lines.append(f"  {quoted(source)} -> {quoted(target)} [{style}];")
    return "\n".join([*lines, "}\n"])


def read(text: str, graph: ParsedGraph) -> None:
    _DotParser(text, graph).parse()


class _DotParser:
    def __init__(self, text: str, graph: ParsedGraph) -> None:
        self._text = text
        self._graph = graph
        self._tokens = (token for token in _TOKEN.finditer(text) if token.lastgroup)
        self._next = next(self._tokens, None)
        self._labels: dict[str, str] = {}
        self._edges: list[tuple[str, str, str, dict[str, str]]] = []

    def parse(self) -> None:
        while not self._accept("{"):
            self._take()
        try:
            nodes = dict.fromkeys(self._block({}))
        except RecursionError:
            raise InputError("Its subgraphs are nested too deeply.") from None
        # Many programs number their nodes and put the names in the labels.
        numbered = all(node.isdigit() for node in nodes)
        names = {n: unescape(self._labels.get(n, n) if numbered else n) for n in nodes}
        for name in names.values():
            self._graph.add_node(name)
        for a, arrow, b, style in self._edges:
            self._add_edge(names[a], arrow, names[b], style)

    def _block(self, inherited: dict[str, str]) -> list[str]:
        """The statements up to a closing brace. Returns the nodes that they name."""
        defaults, nodes = dict(inherited), []
        while not self._accept("}"):
            if self._accept("edge"):
                defaults |= self._attributes()
            elif self._accept("node") or self._accept("graph"):
                self._attributes()
            elif not (self._accept(";") or self._accept(",")):
                nodes += self._statement(defaults)
        return nodes

    def _statement(self, defaults: dict[str, str]) -> list[str]:
        groups, arrows = [self._group(defaults)], []
        if self._accept("="):
            self._name()
            return []
        while self._next and self._next["arrow"]:
            arrows.append(self._take()["arrow"])
            groups.append(self._group(defaults))
        style = self._attributes()
        for k, arrow in enumerate(arrows):
            pairs = product(groups[k], groups[k + 1])
            self._edges += [(a, arrow, b, defaults | style) for a, b in pairs]
        if not arrows and style.get("label", r"\N") != r"\N":
            self._labels |= dict.fromkeys(groups[0], style["label"])
        return [node for group in groups for node in group]

    def _group(self, defaults: dict[str, str]) -> list[str]:
        if self._accept("subgraph") and self._next and self._next[0] != "{":
            self._name()
        if self._accept("{"):
            return self._block(defaults)
        name = self._name()
        while self._accept(":"):
            self._name()
        return [name]

    def _attributes(self) -> dict[str, str]:
        style = {}
        while self._accept("["):
            while not self._accept("]"):
                if not (self._accept(",") or self._accept(";")):
                    key = self._name()
                    style[key] = self._name() if self._accept("=") else ""
        return style

    def _add_edge(self, a: str, arrow: str, b: str, style: dict[str, str]) -> None:
        if style.get("kind") in KINDS:
            self._graph.add_edge(a, b, style["kind"])
        elif style.keys() & {"dir", "arrowhead"}:
            way = style.get("dir", "forward" if arrow == "->" else "none")
            tail = style.get("arrowtail", "") if way in ("back", "both") else "none"
            head = style.get("arrowhead", "") if way in ("forward", "both") else "none"
            self._graph.add_marked(a, b, _MARKS.get(tail, "arrow"), _MARKS.get(head, "arrow"))
        elif style.get("style") != "invis":
            self._graph.add_drawn(a, arrow, b)

    def _name(self) -> str:
        token = self._take()
        if token.lastgroup in ("arrow", "sign"):
            line = self._text.count("\n", 0, token.start()) + 1
            raise InputError(f"Line {line} has {token[0]!r} where a name should be.")
        return token[token.lastgroup or 0].replace('\\"', '"').replace("\\\n", "")

    def _accept(self, word: str) -> bool:
        found = self._next is not None and self._next[0].lower() == word
        if found:
            self._take()
        return found

    def _take(self) -> re.Match[str]:
        token, self._next = self._next, next(self._tokens, None)
        if token is None:
            raise InputError("The file ends before the graph's closing brace.")
        return token
