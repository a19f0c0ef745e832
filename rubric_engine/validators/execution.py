"""What the validators that run programs share."""

from rubric_engine.facts import Facts
from rubric_engine.model import Unscored
from rubric_engine.support import limits

MAX_TIMEOUT = 86_400
TIMEOUT_OPTION = {
    "type": "number",
    "exclusiveMinimum": 0,
    "maximum": MAX_TIMEOUT,
    "default": limits.PROCESS_SECONDS,
    "description": "The seconds allowed for each target. Then the whole process group is ended.",
}


def require_permission(facts: Facts, what: str) -> None:
    """Nothing is run without `--allow-exec`."""
    if not facts.settings.allow_exec:
        fix = "Pass --allow-exec if you trust the code: it runs with your permissions."
        raise Unscored("not-allowed", f"{what} not run", fix=fix)


def last_lines(text: str, count: int = 5, width: int = 600) -> str:
    """The end of a program's output, on one line."""
    lines = [line.strip() for line in text[-4 * width :].splitlines() if line.strip()]
    return " | ".join(lines[-count:])[-width:]
