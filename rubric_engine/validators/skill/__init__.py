"""What the validators of a skill's frontmatter and wording share."""
