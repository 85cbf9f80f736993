"""The command line. Each command's module is imported only when that command is used."""

import gc
import io
import os
import sys
import threading
import warnings
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from edgewise.cli.terminal import arguments, fail, say
from edgewise.messages import PLAIN_SIGNS, InputError
from edgewise.version import __version__

_COMMANDS = {
    "demo": "Run both engines on simulated studies, scored against their truth.",
    "inspect": "Show how a file is read, and what is wrong with it.",
    "causal": "Find causes and effects in a table.",
    "layers": "Fit a chain graph such as SNPs → genes → traits.",
    "predict": "Predict one layer from others.",
    "effect": "Estimate an effect, adjusted for confounders.",
    "export": "Write a result in another tool's format.",
    "compare": "Score a learned graph against the true one.",
    "simulate": "Write data with a known truth.",
}


def run(tokens: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    app = App(
        name="edgewise",
        help="Learn which variables act on which.",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=(), show_default=False, json_list=False),
        result_action="return_none",
    )
    for place, (name, summary) in enumerate(_COMMANDS.items()):
        app.command(f"edgewise.cli.{name}:{name}", name=name, help=summary, sort_key=place)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=PLAIN_SIGNS)
    arguments.set(tuple(tokens))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: say(f"warning: {message}", sys.stderr)
            app(list(tokens), exit_on_error=False, print_error=False)
    except (InputError, CycloptsError) as error:
        return fail(str(error))
    except BrokenPipeError:
        return 0
    except OSError as error:
        return fail(
            ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
        )
    except MemoryError:
        return fail("Out of memory. Set --memory to what this machine can spare.")
    return 0


def main() -> NoReturn:
    """Python handles Ctrl-C only on the main thread, so that one waits while another works."""
    status = [1]

    def work() -> None:
        status[0] = run(sys.argv[1:])

    gc.set_threshold(100_000)  # Collecting among freshly imported modules is wasted time.
    threading.stack_size(64 << 20)  # The compiler recurses deeply.
    worker = threading.Thread(target=work, name="command")
    try:
        worker.start()
        while worker.is_alive():
            worker.join(0.2)
    except KeyboardInterrupt:
        show_cursor = "\x1b[?25h\n" if sys.stderr.isatty() else ""
        message = "Interrupted. The same command goes on from the last checkpoint."
        os.write(2, f"{show_cursor}{message}\n".encode())
        os._exit(130)  # A kernel cannot be stopped, and result folders are safe against a kill.
    gc.freeze()  # So is collecting at exit.
    sys.exit(status[0])
