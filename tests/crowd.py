"""Many skills at once, a plugin that misbehaves on demand, and ways to watch real processes."""

import contextlib
import os
import subprocess
import sys
import time
from dataclasses import replace

import psutil
from kit import skill, write

PLUGIN = '''
import os, pathlib, shutil, signal, time
from multiprocessing.connection import Connection
from rubric_engine import validator

def send_half(self, data):
    os.write(self.fileno(), data[: len(data) // 2 + 4])
    os.kill(os.getpid(), signal.SIGKILL)

@validator("acme.act")
def act(facts, options):
    """Does what the skill's `act` field says."""
    order = facts.frontmatter.get("act")
    if order == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    elif order == "die-while-sending":
        Connection._send = send_half
    elif order == "wait":
        pathlib.Path(os.environ["WAITING"]).touch()
        time.sleep(100)
    elif order == "delete-next":
        shutil.rmtree(facts.folder.parent / facts.frontmatter["next"])
    elif order == "delete-listed":
        facts.files("**")
        (facts.folder / "notes.txt").unlink()
    yield from ()
'''
RUBRIC = "extends: builtin:skills\ncriteria:\n  - {id: act, validator: acme.act}\n"
# Where it sees a second thread, the pool spawns its workers, as it does on macOS and Windows.
STARTS = {"fork": "", "spawn": "import threading; threading.active_count = lambda: 2"}


def crowd(root, count, acts=None):
    """Skills named s000 and up, of every verdict. `acts` maps a skill's number to its order for the plugin."""
    bodies = ["# Steps\n\nPlan.\n", "Read [the guide](references/guide.md).\n", "Run `rm -rf ~/notes`.\n", ""]
    files = {}
    for number in range(count):
        name, act = f"s{number:03}", (acts or {}).get(number)
        description = f"Plans topic{number // 2} with method{number // 2}. Use when asked about area{number // 2}."
        extra = f"act: {act}\n" if act else ""
        files[f"{name}/SKILL.md"] = skill(bodies[number % 4], name=name, description=description, extra=extra)
    return write(root, files)


def install_plugin(folder):
    """Install the plugin in a folder, and return the environment that finds it."""
    files = {
        "acme.py": PLUGIN,
        "acme-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: acme\nVersion: 1\n",
        "acme-1.dist-info/entry_points.txt": "[rubric_engine.validators]\nacme.act = acme\n",
    }
    return {"PYTHONPATH": str(write(folder, files)), "WAITING": str(folder / "waiting")}


def timeless(cards):
    return [replace(card, evaluated_at="") for card in cards]


@contextlib.contextmanager
def started(*arguments, before="", env=None, **options):
    """The command, running in a session of its own after the Python in `before`. Nothing may outlive it."""
    code = f"{before}\nfrom rubric_engine.cli import main\nmain()"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | options
    command = [sys.executable, "-c", code, *map(str, arguments)]
    with subprocess.Popen(command, env=os.environ | (env or {}), start_new_session=True, **options) as process:
        try:
            yield process
            until(lambda: not members(process.pid))
        finally:
            for member in members(process.pid):
                member.kill()


def finished(*arguments, **options):
    """The status, stdout and stderr of a run that prints no traceback."""
    with started(*arguments, **options) as process:
        out, err = process.communicate(timeout=120)
    assert "Traceback" not in (err or "") and "Exception ignored" not in (err or ""), err
    return process.returncode, out, err


def members(session):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def results(report):
    """A JSON report as `{target: {criterion: result}}`."""
    return {card["path"]: {one["id"]: one for one in card["criteria"]} for card in report["scorecards"]}


def said(result):
    return "\n".join(finding["message"] for finding in result["findings"])
