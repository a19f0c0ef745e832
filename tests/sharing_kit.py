"""Policy repositories, and the repositories that pin them."""

import json

from kit import git, rubric, skill, write

POLICY = """\
name: policy
criteria:
  - {id: short, severity: fail, expression: body.line_count, threshold: {max: 5}}
  - {id: licence, severity: fail, locked: true, expression: exists('LICENSE')}
"""


def publish(folder, files, tag="v1", *init):
    """Commit the files, point the tag at them, and return the source that names the tag."""
    write(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "-b", "main", *init)
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Publish")
    git(folder, "tag", "-f", "-a", "-m", tag, tag)
    return f"git+{folder.as_uri()}@{tag}"


def licensed(name, lines):
    """The files of a skill that has a licence and a body of so many lines."""
    return {f"{name}/SKILL.md": skill("Stir.\n" * lines, name=name), f"{name}/LICENSE": "MIT\n"}


def succeeds(*arguments, **options):
    done = rubric(*arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def refuses(*arguments, **options):
    done = rubric(*arguments, **options)
    assert (done.returncode, done.stdout) == (2, ""), done.stdout + done.stderr
    assert "This is a bug" not in done.stderr, done.stderr
    return done.stderr


def verdicts(*arguments, **options):
    done = rubric("check", "--format", "json", *arguments, **options)
    assert done.returncode != 2, done.stderr
    return {card["path"]: card["overall"]["verdict"] for card in json.loads(done.stdout)["scorecards"]}


def stored(file):
    return json.loads(file.read_text(encoding="utf-8"))
