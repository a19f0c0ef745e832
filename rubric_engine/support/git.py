"""Running the user's own git."""

import os
import subprocess
from collections.abc import Mapping

from rubric_engine.support.errors import InputError

_SECONDS = 120
# Inside a git hook, other GIT_ variables point at the repository that is being committed to.
_KEPT = (
    "GIT_SSH",
    "GIT_ASKPASS",
    "GIT_SSL_",
    "GIT_CONFIG_",
    "GIT_HTTP_",
    "GIT_PROXY_",
    "GIT_EXEC_PATH",
    "GIT_TERMINAL_",
)


def run_git(*arguments: str, env: Mapping[str, str] | None = None) -> bytes:
    """What git printed. It raises `InputError` with git's own first complaint."""
    inherited = {name: value for name, value in os.environ.items() if name.startswith(_KEPT) or name[:4] != "GIT_"}
    if not os.isatty(0):
        inherited.setdefault("GIT_TERMINAL_PROMPT", "0")
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", "-c", "maintenance.auto=false", "-c", "gc.auto=0", *arguments],
            env=inherited | {"LC_ALL": "C", **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"git did not finish in {_SECONDS} s") from None
    except OSError as error:
        raise InputError(f"git cannot be run: {error.strerror}", "Install git, and put it on PATH.") from None
    if done.returncode:
        lines = [line for line in done.stderr.decode(errors="replace").splitlines() if not line.startswith("warning")]
        raise InputError(lines[0].removeprefix("fatal: ") if lines else f"git exited with {done.returncode}")
    return done.stdout
