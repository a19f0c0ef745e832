import json

from junitparser import JUnitXml
from kit import PROJECT, rubric, skill, write


def test_the_documented_command_writes_each_report_of_one_run(repo):
    command = (PROJECT / "docs/ci.md").read_text("utf-8").split("```sh\nrubric ")[1].split("```")[0]
    write(repo, {"skills/meal-plan/SKILL.md": skill("See [the list](references/pantry.md).\n")})
    assert rubric(*command.split(), cwd=repo / "skills").returncode == 1
    first = json.loads((repo / "skills/report.sarif").read_bytes())["runs"][0]["results"][0]
    assert first["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "skills/meal-plan/SKILL.md"
    assert JUnitXml.fromfile(str(repo / "skills/results.xml")).failures == 1
    assert "The skill is blocked" in (repo / "skills/report.html").read_text("utf-8")
