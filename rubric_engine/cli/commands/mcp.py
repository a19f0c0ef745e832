"""`rubric mcp`."""

import os
import signal
from pathlib import Path

import click

from rubric_engine.api import make_settings
from rubric_engine.cli import options
from rubric_engine.support.errors import RubricError, missing_extra


@click.command("mcp")
@click.option(
    "--cwd",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder that paths and the rubric are found from. Default: this one.",
)
@options.allow_exec
@options.judging
def command(cwd: Path | None, allow_exec: bool, judge: bool, replay: bool, model: str | None) -> None:
    """Serve an agent over the Model Context Protocol, on stdin and stdout.

    The tools are check_targets, evaluate_project, validate_rubric and explain_criterion. They run code and call the
    judge only if these flags allow it: no tool call can switch either on.
    """
    try:
        from rubric_engine.mcp_server import RubricServer
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in ("mcp", "pydantic", "anyio"):
            raise
        raise RubricError("`rubric mcp` needs version 2 of the MCP SDK", missing_extra("mcp")) from None
    if cwd:
        os.chdir(cwd)
    for number in (signal.SIGINT, signal.SIGTERM):  # An orderly exit would wait for the thread that is reading stdin.
        signal.signal(number, signal.SIG_DFL)
    RubricServer(make_settings(allow_exec, judge, replay, model)).run("stdio")
