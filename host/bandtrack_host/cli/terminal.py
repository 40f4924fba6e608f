"""What commands print. Results go to stdout; notes and progress go to stderr."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import click


def note(text: str) -> None:
    click.echo(f"note: {text}", err=True)


def say(text: str) -> None:
    """Print a line for people: on stdout, unless --json or --jsonl has taken that."""
    click.echo(_printable(text), err=_stdout_taken())


def print_json(values: Mapping[str, Any]) -> None:
    """Print the one object of --json. Paths become text, and NumPy's values plain ones."""

    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else str(value)

    click.echo(json.dumps(values, default=plain))


def print_facts(facts: Mapping[str, object]) -> None:
    """Print names and values in two columns, leaving out values of None."""
    width = max(map(len, facts))
    for name, value in facts.items():
        if value is not None:
            say(f"{name:<{width}}  {value}")


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table whose first column is names. No cell is read as markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(Text(heading), justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_printable(str(cell))) for cell in row))
    Console(stderr=_stdout_taken()).print(table)


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Show a bar on a terminal, and give a function that moves it on by one."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn()
    name = bars.TextColumn("{task.description}", markup=False)
    console = Console(stderr=True)
    with bars.Progress(
        name, *columns, console=console, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(_printable(label), total=total)
        yield lambda: bar.advance(task)


def _stdout_taken() -> bool:
    context = click.get_current_context(silent=True)
    given = {} if context is None else context.params
    return bool(given.get("as_json")) or str(given.get("jsonl")) == "-"


def _printable(text: str) -> str:
    """A file name need not be valid UTF-8."""
    return text.encode(errors="replace").decode()
