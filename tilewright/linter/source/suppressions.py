"""Inline comments that silence findings.

`// tilewright: ignore[rule, rule]` covers its own line or, alone on a line, the next one.
`// tilewright: ignore-file[rule]` covers the file. With no list of rules, either covers every rule.
A comment that cannot be read covers nothing.
"""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from cost_model.program import Position
from cost_model.spelling import did_you_mean
from tilewright.linter.rule_names import all_rule_names
from tilewright.linter.selection import can_be_ignored
from tilewright.linter.source.results import Found, note_at
from tilewright.reader import PRELUDE, Sources

_COMMENT = re.compile(r"(?i)tilewright\s*[:：]\s*ignore((?:[-_][a-z]+)*)\b")
_LIST = re.compile(r"\s*(?:[\[({<【]([^\])}>】]*)|[=:](.*))")
"""In brackets, or after `=` or `:`."""
_WORD = re.compile(r"\w+(?:-\w+)*|\*(?=\s*$)")
_RULES = frozenset(all_rule_names())
_EVERY_RULE = ("all", "*")
_SCOPES = ("", "-all", "-line", "-next-line", "-file")
_MOST_WORDS = 100
_LIKENESS_OF_A_TYPO = 0.85
_FORM = "write `ignore[RULE, RULE]` or `ignore-file[RULE, RULE]`"


class Suppression(NamedTuple):
    comment: Position
    line: int | None
    """None for the whole file."""
    rules: frozenset[str]
    fault: str = ""
    """What could not be read in it."""

    def covers(self, rule: str, span: Position) -> bool:
        on_line = self.line is None or span.line <= self.line <= span.end_line
        return on_line and rule in self.rules and can_be_ignored(rule)


def faulty_comments(sources: Sources) -> list[Found]:
    comments = (each for path in sources.texts for each in suppressions(sources, path))
    return [note_at("invalid-suppression", c.comment, c.fault) for c in comments if c.fault]


def unsuppressed(found: Iterable[Found], sources: Sources) -> list[Found]:
    """Nor is anything reported in our own declarations."""
    comments = cache(
        lambda path: list(suppressions(sources, path)) if path in sources.texts else []
    )
    return [
        each
        for each in found
        if each.span.path not in ("", PRELUDE)
        and not any(c.covers(each.finding.rule, each.span) for c in comments(each.span.path))
    ]


def suppressions(sources: Sources, path: str) -> Iterator[Suppression]:
    if not _COMMENT.search(sources.texts[path]):
        return
    lexed = sources.lexed(path)
    comments = [(c, found) for c in lexed.comments if (found := _COMMENT.search(c.text))]
    code = {token.span.line for line in lexed.lines for token in line.tokens}
    for comment, match in comments:
        span, scope = comment.span, _plain(match[1])
        line = span.line if span.line in code and scope != "-next-line" else span.end_line + 1
        if scope in _SCOPES:
            rules, fault = _rules_in(_plain(comment.text[match.end() :].removesuffix("*/")))
        else:
            rules, fault = frozenset(), f"`ignore{scope[:60]}` is not known; {_FORM}"
        if fault and not rules:
            fault = f"this comment suppresses nothing: {fault}"
        yield Suppression(span, None if scope == "-file" else line, rules, fault)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("_", "-")


def _rules_in(text: str) -> tuple[frozenset[str], str]:
    """The rules that the text after `ignore` suppresses, and what is wrong with it.

    Outside brackets, a word that is not like a rule's name is a part of the reason.
    """
    listed = _LIST.match(text)
    in_brackets = listed is not None and listed[1] is not None
    words = _WORD.findall(listed[1] or listed[2] or "" if listed else text.partition("\n")[0])
    if listed and len(words) == 1 and words[0] in _EVERY_RULE:
        return _RULES, ""
    rules = _RULES.intersection(words)
    for word in words[:_MOST_WORDS]:
        if word not in rules and (in_brackets or _is_like_a_rule(word)):
            hint = did_you_mean(word, {name: f"`{name}`" for name in _RULES})
            return rules, f"`{word[:60]}` is not a rule; {hint.strip() or _FORM}"
    if rules or not listed:
        return rules or _RULES, ""
    return rules, f"it names no rule; {_FORM}"


def _is_like_a_rule(word: str) -> bool:
    return bool(difflib.get_close_matches(word, _RULES, n=1, cutoff=_LIKENESS_OF_A_TYPO))
