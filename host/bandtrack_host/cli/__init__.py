"""The `bandtrack` command. Each subcommand is the `command` of the module of its name."""

import logging
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from bandtrack.errors import BandtrackError
from bandtrack.urls import hide_secrets
from bandtrack_host.running.garbage import collect_seldom

# The summaries stand here so that `--help` imports no command.
COMMANDS = {
    "demo": "Track a generated clip in float, fixed point and RTL.",
    "info": "Describe a sequence, and draw its first frame on pixel axes.",
    "bands": "Score the bands of a sequence, and show the choice.",
    "track": "Track a target through a sequence.",
    "live": "Track in a page in the browser, from a camera, a stream or a file.",
    "score": "Score result files against the truth.",
    "eval": "Run trackers over a data set, and write a report.",
    "study": "Rerun the paper's tables on a data set.",
    "trax": "Answer the VOT toolkit, as one of its trackers.",
    "compare": "Compare float, fixed point and RTL, stage by stage.",
    "export": "Write the core's Verilog and project files.",
    "synth": "Report the core's resources and timing, with open tools.",
    "build": "Build a bitstream with Vivado.",
    "selftest": "Check the fabric against the fixed-point model.",
}
_INTERRUPTED = 128 + signal.SIGINT


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            ctx.fail(f"unknown command {cmd_name!r}: choose from {', '.join(COMMANDS)}")
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="bandtrack", message="bandtrack %(version)s")
def cli() -> None:
    """Track objects in hyperspectral, colour and thermal video, on a CPU or a Zynq FPGA."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. What the user can put right gets one line."""
    if arguments is None:
        collect_seldom()
        arguments = sys.argv[1:]
    # A job scheduler's stop or a closed terminal then keeps the boxes so far, as Ctrl-C does.
    # Under nohup, SIGHUP stays ignored.
    stops = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGHUP")]
    stops = [one for one in stops if signal.getsignal(one) != signal.SIG_IGN]
    previous = {one: signal.signal(one, signal.default_int_handler) for one in stops}
    log, notes = logging.getLogger("bandtrack"), logging.StreamHandler()
    notes.setFormatter(logging.Formatter("note: %(message)s"))
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    try:
        return int(cli.main(list(arguments) or ["--help"], "bandtrack", standalone_mode=False) or 0)
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except click.Abort:
        return _fail("interrupted", _INTERRUPTED)
    except BandtrackError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return _fail("there is not enough memory")
    finally:
        log.removeHandler(notes)
        for one, handler in previous.items():
            signal.signal(one, handler)


def _fail(message: str, status: int = 1) -> int:
    click.echo(f"error: {hide_secrets(' '.join(message.splitlines()))}", err=True)
    return status
