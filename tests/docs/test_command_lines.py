"""Each `bandtrack` command line and `make` target in the docs is a real one. None is run."""

import re
import shlex

import click
import pytest

from bandtrack.errors import InputError
from bandtrack_host.cli import COMMANDS, cli
from tests.docs.pages import PAGES, fenced, tokens
from tests.environments import ROOT

PLACEHOLDER = re.compile(r"[A-Z][A-Z_:,]*|\.\.\.")
SHELL_OPERATORS = re.compile(r"\s(?:&&|\|\|?|;|>)\s")


def invocations(page, program):
    """The line, the arguments, and whether they are a whole command and not a mention in prose."""
    texts = [(line, text, True) for line, text in fenced(page, "", "sh", "bash", "console")]
    for line, token in tokens(page):
        if token.type in ("code_block", "code_inline"):
            texts.append((line, token.content, token.type == "code_block"))
    start = re.compile(rf"\s*(?:\$ )?(?:sudo (?:-\w+ )*)?(?:\w+=\S* )*(?:\S*/)?{program} (.+)")
    for line, text, whole in texts:
        for command in SHELL_OPERATORS.sub("\n", text.replace("\\\n", " ")).splitlines():
            if found := start.fullmatch(command):
                yield line, shlex.split(found[1], comments=True), whole


def check(arguments, whole):
    """A mention may leave out arguments, and its last option's value."""
    name, *rest = arguments
    if name == "COMMAND":
        for each in COMMANDS:
            check([each, *rest], whole=False)
        return
    command = cli if name.startswith("-") else cli.get_command(click.Context(cli), name)
    context = click.Context(command, help_option_names=["-h", "--help"])
    rest = arguments if command is cli else rest
    parse = command.make_parser(context).parse_args
    try:
        values, extra, _ = parse(list(rest))
    except click.BadOptionUsage:
        if whole:
            raise
        values, extra, _ = parse([*rest, "VALUE"])
    if extra:
        raise click.UsageError(f"unexpected {extra}")
    for parameter in command.params:
        value = values.get(parameter.name)
        given = [
            v for v in (value if isinstance(value, list | tuple) else [value]) if isinstance(v, str)
        ]
        if whole and parameter.required and not given and "--help" not in rest:
            raise click.MissingParameter(param=parameter)
        # A file need not be there, and a placeholder is no value.
        exempt = isinstance(parameter.type, click.Path) or any(map(PLACEHOLDER.fullmatch, given))
        if given and not exempt:
            parameter.process_value(context, value)


def faults(page):
    for line, arguments, whole in invocations(page, "bandtrack"):
        try:
            check(arguments, whole)
        except (click.ClickException, InputError) as error:
            yield f"{page.name}:{line}: bandtrack {shlex.join(arguments)}: {error!r}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_command_lines_parse(page):
    assert list(faults(page)) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_make_targets_exist(page):
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    named = {word for _, words, _ in invocations(page, "make") for word in words}
    assert {word for word in named if re.fullmatch(r"[a-z][\w-]*", word)} <= set(targets)


@pytest.mark.parametrize(
    "text",
    [
        "`bandtrack follow`",
        "`bandtrack track --speed`",
        "```sh\n$ bandtrack track a --tracker quick\n```",
        "```sh\ncd a && bandtrack track a \\\n  --box 1,2,3\n```",
        "    .venv/bin/bandtrack track --out a.txt  # no sequence",
        "    bandtrack track a b",
        "    bandtrack track a --out",
        "| a |\n|---|\n| `bandtrack eval DATASET --jobs many` |",
    ],
)
def test_a_wrong_command_line_is_found(text, tmp_path):
    (tmp_path / "page.md").write_text(text)
    assert len(list(faults(tmp_path / "page.md"))) == 1
