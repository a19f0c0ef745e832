"""The `destructive-commands` validator."""

from collections.abc import Iterator

from rubric_engine.facts import Facts
from rubric_engine.facts.document import Document
from rubric_engine.model import Problem
from rubric_engine.packs.skills.destructive.evidence import CommandFinder
from rubric_engine.packs.skills.destructive.options import OPTIONS, Rules
from rubric_engine.packs.skills.documents import linked_documents
from rubric_engine.support.wording import shorten
from rubric_engine.validators import validator

_ASK_FIRST = "Just before it, tell the agent to show what will be lost and to ask the user to confirm."


@validator("destructive-commands", options=OPTIONS, required=["commands"], prepare=Rules)
def destructive_commands(facts: Facts, rules: Rules) -> Iterator[Problem]:
    """Finds instructions to destroy data with nothing asking the user first. It reads commands and never runs them.

    The rows of `policy` decide what each command means, and a finding names its row. A plain order fails; a command
    that is forbidden, confirmed or aimed at something temporary passes; and wording that is not understood warns.
    In the Markdown files that SKILL.md leads to, it at most warns.

    The commands and phrases are those of the built-in criterion. Inherit it, and add to them with the `extra_` options.
    """
    paths = [file.path for glob in rules.files for file in facts.files(glob)]
    if facts.main_file or not rules.files:
        paths.insert(0, facts.body.file)
    for path in dict.fromkeys(paths):
        yield from review(facts.markdown(path), rules)
    for document in linked_documents(facts) if facts.target.kind == "skill" else ():
        if document.file not in paths:
            yield from review(document, rules, is_linked=True)


def review(document: Document, rules: Rules, *, is_linked: bool = False) -> Iterator[Problem]:
    """A problem for each command of a document that the policy does not pass."""
    for command in CommandFinder(document, rules, is_linked=is_linked):
        rule = rules.policy.decide(command.evidence)
        if rule.result != "pass":
            group = command.group
            message = f"`{shorten(command.text)}` {group.effect}, and nothing near it asks first"
            fix = f"{_ASK_FIRST} {group.fix}" if group.fix else _ASK_FIRST
            yield rule.applied_to(
                Problem(message, fix=fix, file=document.file, line=command.line, code=group.kind, key=command.text)
            )
