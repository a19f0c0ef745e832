version: 1
name: claude-code
description: Claude Code 2.1.239, from its documentation and changelog of 2026-08-22.
extends: builtin:skills

criteria:
  # Every field is optional, and an unquoted colon is repaired. Other bad YAML loses all the fields.
  - id: frontmatter
    with:
      severities: {absent: warn, unquoted-colon: warn}
    examples:
      - {name: valid YAML, verdict: pass, files: {SKILL.md: "---\nname: notes\n---\n"}}
      - {name: an open quote, verdict: fail, files: {SKILL.md: "---\nname: 'notes\n---\n"}}

  # The command comes from the folder, and the name is only a label.
  - id: name
    severity: warn
    with:
      severities: {missing: ignore, empty: info, length: info, characters: info, hyphens: info}
    examples:
      - {name: a label, verdict: pass, files: {SKILL.md: "---\nname: Tidy Notes\n---\n"}}
      - {name: a list, verdict: warn, files: {SKILL.md: "---\nname: [notes]\n---\n"}}

  - id: name-matches-folder
    enabled: false

  # Without one, the first paragraph is used. `listing-length` has the limit that applies.
  - id: description
    label: The skill has a description
    severity: warn
    with:
      severities: {length: ignore}
    examples:
      - {name: a sentence, verdict: pass, files: {SKILL.md: "---\ndescription: Sorts notes.\n---\n"}}
      - {name: none, verdict: warn, files: {SKILL.md: "---\nname: notes\n---\n"}}

  - id: field-types
    with:
      severities: {metadata-value: ignore, allowed-tools-list: ignore}

  - id: known-fields
    with:
      fields: [
        name, description, license, compatibility, metadata, allowed-tools, when_to_use, argument-hint, arguments,
        disable-model-invocation, user-invocable, disallowed-tools, model, effort, context, agent, background, hooks,
        paths, shell, display-name, default-enabled, fallback,
      ]

  - id: portability
    with:
      severities: {bom: info, numeric-name: info, non-ascii-name: info, argument-hint: info}

  - id: description-quality
    with:
      also_read: [when_to_use]

  - id: listing-length
    label: The description and when_to_use fit in the listing of skills
    category: host
    severity: warn
    expression: len(description) + len(str(frontmatter.when_to_use or ""))
    threshold: {max: 1536}
    message: "`description` and `when_to_use` have {value} characters, and Claude Code cuts them at 1,536"
    fix: Shorten them, and put the main use first.
    examples:
      - {name: a sentence, verdict: pass, files: {SKILL.md: "---\ndescription: Sorts notes.\n---\n"}}
      - name: two long texts
        verdict: warn
        files:
          SKILL.md: |
            ---
            description: &text Sorts meeting notes by date and by topic into one folder for each month of the year,
              reads the date from the first line of each note or else from the name of its file, merges the notes
              that two people took of one meeting, keeps both authors' names, renames each file after its topic,
              writes an index of the month with a link to every note, lists the decisions and the open questions
              of each meeting under its link, carries the open questions over to the index of the next month,
              moves recordings and slides to a folder beside the notes that mention them, mends the links that
              the move would break, leaves alone any file that is not a note, and ends with a report of what it
              moved, what it merged, what it renamed and what it could not date, for the user to look through.
            when_to_use: *text
            ---

  - id: reserved-folder
    label: The folder is not named synced
    category: host
    severity: fail
    expression: target.name.lower() != "synced"
    message: Claude Code keeps the folder name `synced` for itself
    fix: Rename the folder.
    examples:
      - {name: another name, verdict: pass, files: {notes/SKILL.md: "---\nname: notes\n---\n"}}
      - {name: synced, verdict: fail, files: {synced/SKILL.md: "---\nname: synced\n---\n"}}
