version: 1
name: agent-skills
description: The Agent Skills specification (agentskills/agentskills at 69ef37e), and nothing more.

criteria:
  - id: skill-file
    label: The skill has a readable file named exactly SKILL.md
    category: specification
    severity: fail
    validator: skill-file
    examples:
      - {name: a text file, verdict: pass, files: {SKILL.md: "---\nname: notes\n---\n"}}
      - {name: a binary file, verdict: fail, files: {SKILL.md: "PK\x03\x04\0\0"}}

  - id: frontmatter
    label: The file starts with valid YAML frontmatter
    category: specification
    severity: fail
    validator: skill-frontmatter
    examples:
      - {name: a quoted colon, verdict: pass, files: {SKILL.md: "---\ndescription: 'Use when: notes pile up'\n---\n"}}
      - {name: an unquoted colon, verdict: fail, files: {SKILL.md: "---\ndescription: Use when: notes pile up\n---\n"}}

  - id: name
    label: The name is 1 to 64 lower-case letters, digits and single hyphens
    category: specification
    severity: fail
    validator: skill-name
    examples:
      - {name: hyphens, verdict: pass, files: {SKILL.md: "---\nname: tidy-notes\n---\n"}}
      - {name: capitals and a space, verdict: fail, files: {SKILL.md: "---\nname: Tidy Notes\n---\n"}}

  - id: description
    label: The description has 1 to 1,024 characters
    category: specification
    severity: fail
    validator: skill-description
    examples:
      - {name: a sentence, verdict: pass, files: {SKILL.md: "---\ndescription: Sorts notes.\n---\n"}}
      - {name: none, verdict: fail, files: {SKILL.md: "---\nname: notes\n---\n"}}

  - id: name-matches-folder
    label: The name is that of the skill's folder
    category: specification
    severity: fail
    validator: name-matches-folder
    examples:
      - {name: the same, verdict: pass, files: {notes/SKILL.md: "---\nname: notes\n---\n"}}
      - {name: another name, verdict: fail, files: {notes/SKILL.md: "---\nname: tidy-notes\n---\n"}}

  - id: field-types
    label: The license, compatibility, metadata and allowed-tools fields have the right types
    category: specification
    severity: fail
    validator: field-types
    examples:
      - {name: text in metadata, verdict: pass, files: {SKILL.md: "---\nmetadata: {version: '1.0'}\n---\n"}}
      - {name: a list in metadata, verdict: fail, files: {SKILL.md: "---\nmetadata: {tags: [notes]}\n---\n"}}

  - id: known-fields
    label: The frontmatter has only known fields
    category: specification
    severity: warn
    validator: known-fields
    with:
      fields: [name, description, license, compatibility, metadata, allowed-tools]
    examples:
      - {name: an author in metadata, verdict: pass, files: {SKILL.md: "---\nmetadata: {author: acme}\n---\n"}}
      - {name: an author at the top level, verdict: warn, files: {SKILL.md: "---\nauthor: acme\n---\n"}}
