"""The `whyrec` command. Each module has a few, and imports the library only to run them."""

import atexit
import gc
import os
import sys
import warnings
from typing import Annotated

import typer

from whyrec import progress
from whyrec.cli import (
    asking,
    aspects,
    changing,
    demo,
    evaluating,
    fitting,
    links,
    reading,
    recommending,
    report,
    serving,
    study,
)
from whyrec.cli.terminal import ProgressBars, allow_any_text, print_warning, say
from whyrec.errors import WhyrecError, WhyrecWarning

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
_EVERYDAY = (demo, fitting, recommending, asking, reading, aspects, serving, report, changing)
for module in (*_EVERYDAY, evaluating, study, links):
    app.add_typer(module.commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"whyrec {version('whyrec')}")
        raise typer.Exit


@app.callback()
def whyrec(
    _: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Turn customer reviews into recommendations, and say why. Start with: whyrec demo"""


def main() -> None:
    allow_any_text()
    # Most of a short command is imports, which make many objects and no garbage.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # pydantic would otherwise read every installed package's metadata, in search of plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    show_other_warning = warnings.showwarning

    def show_warning(message: Warning | str, category: type[Warning], *where: object) -> None:
        if issubclass(category, WhyrecWarning):
            print_warning(str(message))
        else:
            show_other_warning(message, category, *where)  # type: ignore[arg-type]

    warnings.showwarning = show_warning  # type: ignore[assignment]
    try:
        with progress.shown_by(ProgressBars()):
            app(prog_name="whyrec")
    except (WhyrecError, OSError, MemoryError) as error:
        say(str(error) or "There is not enough memory.", label="error", style="bold red")
        sys.exit(1)
