version: 1
name: acme
description: Every top-level key of version 1 that needs no other file.
targets: [skills]
extends: [builtin:agent-skills]
vars:
  owners: [platform, data]
criteria:
  - id: owner
    label: A known team owns the skill
    category: ownership
    severity: fail
    locked: true
    weight: 2
    expression: frontmatter.metadata.owner in vars.owners
    fix: Set metadata.owner to the team that maintains the skill.
    examples:
      - {name: no owner, verdict: fail}
  - id: body-length
    severity: fail
    expression: body.line_count
    threshold: {max: 5, warn: {max: 3}}
  - id: scripts-mentioned
    when: exists("scripts")
    each: files("scripts/**")
    expression: item.path in body.text
    message: "{item.path} is never mentioned in SKILL.md"
  - id: no-todo
    validator: forbid-pattern
    with: {pattern: TODO}
    threshold: {findings: 0}
  - id: tone
    judge: {prompt: "Is the tone calm?", evidence: [SKILL.md], benchmark: calm}
    threshold: {min: 70}
  - id: known-fields
    enabled: false
overrides:
  - paths: [legacy/**]
    criteria:
      - {id: body-length, severity: warn}
waivers:
  - {criterion: scripts-mentioned, paths: [legacy], reason: Being rewritten., expires: 2999-01-31}
stages:
  commit: [owner, body-length]
benchmarks:
  calm: {exclamations: 0}
penalties: {warn: 10}
