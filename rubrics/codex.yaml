version: 1
name: codex
description: Codex, from the source of its skill loader in openai/codex, as read in 2026. No one release was run.
extends: builtin:skills

criteria:
  - id: frontmatter
    with:
      severities: {unquoted-colon: warn}
    examples:
      - {name: valid YAML, verdict: pass, files: {SKILL.md: "---\nname: notes\n---\n"}}
      - {name: an open quote, verdict: fail, files: {SKILL.md: "---\nname: 'notes\n---\n"}}

  # Only the length is enforced. The documentation asks for a name, though the loader makes one up.
  - id: name
    label: The name has at most 64 characters
    with:
      severities: {missing: warn, empty: warn, characters: info, hyphens: info}
    examples:
      - {name: capitals and a space, verdict: pass, files: {SKILL.md: "---\nname: Tidy Notes\n---\n"}}
      - name: 65 characters
        verdict: fail
        files: {SKILL.md: "---\nname: sort-meeting-notes-by-date-and-by-topic-into-one-folder-per-month\n---\n"}

  - id: name-matches-folder
    enabled: false

  # A long one loads, and is cut in the catalog.
  - id: description
    with:
      severities: {length: warn}

  - id: field-types
    with:
      severities: {metadata-value: info, allowed-tools-list: info}

  - id: portability
    severity: fail
    with:
      links_allowed_in: []
      severities:
        bom: fail
        encoding: fail
        linked-file: fail
        nested-skill: warn
        numeric-name: warn
        cut-value: warn
        opener-space: info
        non-ascii-name: info
        argument-hint: info
    examples:
      - {name: plain UTF-8, verdict: pass, files: {SKILL.md: "---\nname: notes\n---\n"}}
      - {name: a byte-order mark, verdict: fail, files: {SKILL.md: "\uFEFF---\nname: notes\n---\n"}}
