"""The `rubric` command: flags in, text out. Errors are handled here, once."""

import importlib
import os
import signal
import sys
from typing import NoReturn

import click

from rubric_engine.cli.output import echo
from rubric_engine.support.errors import RubricError, suggest
from rubric_engine.support.version import __version__

_COULD_NOT_RUN, _INTERRUPTED, _TERMINATED, _PIPE_CLOSED = 2, 130, 143, 141


class _Commands(click.Group):
    """Imports a command's module only when it is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = os.listdir(os.path.join(os.path.dirname(__file__), "commands"))
        return sorted(name[:-3].rstrip("_") for name in names if name.endswith(".py") and not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            ctx.fail(f"No such command '{cmd_name}'. {suggest(cmd_name, self.list_commands(ctx), list_up_to=20)}")
        module = "try_" if cmd_name == "try" else cmd_name
        command: click.Command = importlib.import_module(f"{__name__}.commands.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click would make this status 1, which means blocked.
            _discard_output()
            sys.exit(_PIPE_CLOSED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, prog_name="rubric-engine")
def cli() -> None:
    """Score Agent Skills and project folders against a rubric.

    Start with `rubric check` in a folder of skills, and `rubric init` to write house rules.
    """


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(_TERMINATED))  # So that drafts and workers are cleaned up.
    try:
        status = cli.main(prog_name="rubric", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        status = _INTERRUPTED
    except RubricError as error:
        echo(str(error), err=True)
        status = _COULD_NOT_RUN
    except Exception as error:
        if os.environ.get("RUBRIC_DEBUG"):
            raise
        echo(str(_unexpected(error)), err=True)
        _discard_output()
        status = _COULD_NOT_RUN
    sys.exit(status if isinstance(status, int) else 0)


def _unexpected(error: Exception) -> RubricError:
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        return RubricError(f"{where}{error.strerror}", "Check the paths, their permissions and the free space.")
    hint = "This is a bug in rubric-engine. Run it again with RUBRIC_DEBUG=1, and report what that prints."
    return RubricError(f"{type(error).__name__}: {error}", hint)


def _discard_output() -> None:
    """Python flushes stdout as it exits, which would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
