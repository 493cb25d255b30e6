"""The command. It imports nothing heavy until it knows what is asked."""

import gc
import io
import sys

from reporter.cli.arguments import parser

BAD_INPUT, NOT_CONFIRMED, INTERRUPTED = 2, 3, 130


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    gc.set_threshold(200_000)  # imports and page layout make millions of objects that all stay alive
    given = vars(parser().parse_args(arguments))
    from importlib import import_module

    from reporter.errors import ReporterError

    module, function = given.pop("command").split(":")
    try:
        sys.exit(getattr(import_module(f"reporter.cli.{module}"), function)(**given))
    except ReporterError as error:
        lines = ("".join(c if c.isprintable() else " " for c in line) for line in str(error).split("\n"))
        status, message = BAD_INPUT, "\n".join(lines)
    except MemoryError:
        status, message = BAD_INPUT, "This analysis needs more memory than is free. Try fewer columns or replicates."
    except KeyboardInterrupt:
        status, message = INTERRUPTED, "Interrupted. No file was left half written."
    print(f"mlm-reporter: {message}", file=sys.stderr)
    sys.exit(status)
