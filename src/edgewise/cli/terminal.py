"""What the commands print."""

import re
import shlex
import sys
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from edgewise.messages import printable

if TYPE_CHECKING:
    from edgewise.api.network import Network

MOST_NOTES = 30

arguments: ContextVar[tuple[str, ...]] = ContextVar("arguments", default=())


def say(text: object, stream: TextIO | None = None) -> None:
    """Print text that may hold the user's names, with no control codes for the terminal."""
    stream = stream or sys.stdout
    safe = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", str(text))
    print(printable(safe, stream.encoding), file=stream, flush=True)


def fail(message: str) -> int:
    say(f"edgewise: error: {message}", sys.stderr)
    return 2


def command_line() -> str:
    return shlex.join(("edgewise", *arguments.get()))


def show_result(network: "Network", folder: Path, *, quiet: bool) -> None:
    if quiet:
        return
    # The advice comes last, so that no number of notes can hide it.
    advice = [note for note in network.notes if note.kind == "undecided"]
    notes = [note for note in network.notes if note not in advice]
    for note in notes[:MOST_NOTES]:
        say(f"note: {note.message}", sys.stderr)
    if len(notes) > MOST_NOTES:
        say(f"note: {len(notes) - MOST_NOTES} more notes are in the report.", sys.stderr)
    for note in advice:
        say(f"note: {note.message}", sys.stderr)
    say(f"{network}\n\nReport: {folder / 'report.html'}")
