"""Deciding what each path is: the skill's own file, a file elsewhere, a missing one, or no claim at all."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from rubric_engine.facts import Facts
from rubric_engine.support.globs import covers
from rubric_engine.support.paths import is_within
from rubric_engine.validators.references.claims import Claim, claim_of
from rubric_engine.validators.references.context import Context
from rubric_engine.validators.references.layout import Layout
from rubric_engine.validators.references.mentions import Mention, find_links, find_words
from rubric_engine.validators.references.places import Places
from rubric_engine.validators.references.spelling import Spelling, read_spelling
from rubric_engine.validators.references.vocabulary import Vocabulary

Status = Literal["missing", "unconfirmed", "outside", "linked"]


class Reference(NamedTuple):
    """A path that the skill relies on and does not hold."""

    path: str
    line: int
    status: Status
    found: str | None = None
    """Where the file is, or the nearest thing to it, from the skill's folder."""


@dataclass
class Analysis:
    """Each path appears once."""

    present: set[str] = field(default_factory=set)
    patterns: set[str] = field(default_factory=set)
    absent: dict[str, Reference] = field(default_factory=dict)

    def having(self, *statuses: Status) -> list[Reference]:
        return sorted((one for one in self.absent.values() if one.status in statuses), key=lambda one: one.line)


def analyses(facts: Facts) -> dict[Vocabulary, Analysis]:
    """Those made so far for this target: one, unless its criteria have different options."""
    return facts.once(Analysis, dict)


def analyse(facts: Facts, vocabulary: Vocabulary) -> Analysis:
    done = analyses(facts)
    if vocabulary not in done:
        done[vocabulary] = _Analyst(facts, vocabulary).run()
    return done[vocabulary]


class _Analyst:
    def __init__(self, facts: Facts, vocabulary: Vocabulary) -> None:
        self._document = facts.body
        self._vocabulary = vocabulary
        self._layout = Layout(self._document)
        self._places = Places(facts)
        self._names = tuple({os.path.basename(facts.tree.folder), self._document.block.text_of("name")} - {""})
        self._result = Analysis()

    def run(self) -> Analysis:
        mentions: dict[str, list[Mention]] = {}
        for mention in (*find_links(self._document), *find_words(self._document)):
            mentions.setdefault(mention.written, []).append(mention)
        paths: dict[Spelling, list[Mention]] = {}
        for written, group in mentions.items():
            if spelling := read_spelling(written, self._names, self._vocabulary):
                paths.setdefault(spelling, []).extend(group)
        for spelling, group in paths.items():
            self._settle(spelling, group)
        return self._result

    def _settle(self, spelling: Spelling, mentions: list[Mention]) -> None:
        path, places = spelling.path, self._places
        if not spelling.climbs:
            if link := places.link_out(path):
                self._report(Reference(link, min(mention.line for mention in mentions), "linked"))
                return
            if places.has(path):
                if path != self._document.file:
                    self._result.present.add(path)
                return
        if spelling.is_glob or spelling.has_blank:
            if not self._is_bundle_path(spelling):
                return
            self._result.patterns.add(path)
            if spelling.has_blank or places.matches(path):
                return
        contexts = [Context(mention, self._layout, self._vocabulary) for mention in mentions]
        if self._is_worth_reading(spelling, mentions):
            found = [self._judge(spelling, *pair) for pair in zip(mentions, contexts, strict=True)]
            reference = min(filter(None, found), key=_precedence, default=None)
            if reference and (any(mention.is_link for mention in mentions) or not self._is_excused(spelling, contexts)):
                self._report(reference)

    def _report(self, reference: Reference) -> None:
        if not any(covers([glob], reference.path) for glob in self._vocabulary.ignore):
            earlier = self._result.absent.get(reference.path, reference)
            self._result.absent[reference.path] = min(earlier, reference, key=_precedence)

    def _is_bundle_path(self, spelling: Spelling) -> bool:
        top = spelling.top
        return spelling.anchor == "skill" or top in self._vocabulary.bundle_folders or self._places.has_folder(top)

    def _is_worth_reading(self, spelling: Spelling, mentions: list[Mention]) -> bool:
        """Most paths are plainly the user's, which the file system shows more quickly than their sentences."""
        if spelling.anchor != "relative" or spelling.climbs or mentions[0].is_link or self._is_bundle_path(spelling):
            return True
        places = self._places
        if not spelling.top:
            return bool(places.in_other_case(spelling.path) or places.find(spelling.path, places.homes[:-1]))
        return self._around(spelling) is not None

    def _is_excused(self, spelling: Spelling, contexts: list[Context]) -> bool:
        """One line that creates the file, or allows for its absence, speaks for every other."""
        return any(context.is_written or (context.is_optional and not context.block) for context in contexts)

    def _around(self, spelling: Spelling) -> str | None:
        """Where the path is, if read from the real SKILL.md, a plugin's root or the repository's."""
        places = self._places
        return places.find(spelling.path, places.homes if spelling.climbs else (*places.homes[:-1], *places.above))

    def _judge(self, spelling: Spelling, mention: Mention, context: Context) -> Reference | None:
        if context.in_sample or (not mention.is_link and context.is_link_text):
            return None
        path, places = spelling.path, self._places
        claim = claim_of(spelling, mention, context, places, self._vocabulary)
        if claim is Claim.NONE:
            return None

        def reference(status: Status, found: str | None = None) -> Reference:
            return Reference(path, mention.line, status, found)

        if claim >= Claim.LIKELY and not spelling.climbs and (other := places.in_other_case(path)):
            return reference("missing" if mention.is_link or context.is_code or spelling.top else "unconfirmed", other)
        if found := self._around(spelling) or self._in_named_sibling(spelling, mention, context):
            if is_within(found, places.folder):
                self._result.present.add(places.shown(found))
                return None
            return None if is_within(places.folder, found) else reference("outside", places.shown(found))
        is_unseen = spelling.climbs and not places.may_look_at(os.path.normpath(f"{places.homes[0]}/{path}"))
        if is_unseen and not (places.in_repository and spelling.has_extension):
            return reference("outside") if claim >= Claim.LIKELY else None
        if spelling.anchor == "plugin" and places.plugin_root is None:
            return reference("outside")
        if claim is Claim.WEAK or spelling.is_made_up(self._vocabulary):
            return None
        if spelling.climbs:
            near = places.at_other_depth(path)
        elif not mention.is_link and not context.is_call and places.deeper(path):
            return None
        else:
            near = places.near_miss(path)
        if not mention.is_link and (self._is_about_skills or context.credits_another_skill(self._names)):
            claim = Claim.LIKELY if claim is Claim.FIRM else Claim.NONE
        if claim is Claim.NONE:
            return None
        if near is None and not spelling.climbs and spelling.top:
            sibling = places.find(path, places.siblings.values())
            near = sibling and places.shown(sibling)
        return reference("missing" if claim is Claim.FIRM and not spelling.is_glob else "unconfirmed", near)

    def _in_named_sibling(self, spelling: Spelling, mention: Mention, context: Context) -> str | None:
        if spelling.anchor != "relative" or spelling.climbs or mention.is_link or not spelling.top:
            return None
        siblings = self._places.siblings
        return self._places.find(spelling.path, (siblings[name] for name in context.names if name in siblings))

    @cached_property
    def _is_about_skills(self) -> bool:
        summary = " ".join((*self._names, self._document.block.text_of("description")))
        return self._vocabulary.authoring.within(summary.lower().replace("-", " "))


def _precedence(reference: Reference) -> tuple[int, int]:
    """Of several readings of one path: where it was found, else the firmest, else the first."""
    return ("linked", "outside", "missing", "unconfirmed").index(reference.status), reference.line
