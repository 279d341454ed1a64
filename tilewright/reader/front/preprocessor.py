"""Directives: includes among the given files, conditionals and definitions."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise

from cost_model.program import Position
from tilewright.reader.front import PRELUDE
from tilewright.reader.front.build import CONSTANTS, is_left_to_the_build
from tilewright.reader.front.constants import holds
from tilewright.reader.front.dialect import HIDDEN
from tilewright.reader.front.macros import Macro, Macros
from tilewright.reader.front.outline import included_name
from tilewright.reader.front.parser import copy_sites
from tilewright.reader.front.sources import Sources
from tilewright.reader.front.tokens import Lexed, Token, arguments, cover, lex
from tilewright.reader.gaps import NO_CAUSES, ReadGap
from tilewright.reader.limits import (
    MAX_INCLUDE_DEPTH,
    MAX_INCLUDES,
    MAX_UNIT_TOKENS,
    LimitError,
)

_ONLY_PRINTS = re.compile(
    r"(?i)print|dump|assert|(^|_)log[a-z]?(_|$)|^(if|for|sizeof|static_cast)$"
)
_MOST_TRIALS = 8


@dataclass
class _Conditional:
    outer_active: bool
    taken: bool
    active: bool
    taken_by: frozenset[str] = NO_CAUSES
    """The undefined macros that caused a branch to be taken."""
    hidden_by: frozenset[str] = NO_CAUSES
    """The undefined macros that caused the current branch to be left out."""


class Preprocessor:
    """One translation unit.

    `pieces` holds each file's code, and an included file comes before the file that
    includes it.

    `given` are the user's values, which act as definitions in conditions.
    """

    def __init__(self, sources: Sources, defines: Mapping[str, str], given: Mapping[str, str]):
        code, built_in = _prelude(tuple(defines.items()))
        self.pieces: list[tuple[str, list[Token]]] = [(PRELUDE, code)]
        self.stopped: list[tuple[Position, str]] = []
        self.too_large: set[str] = set()
        """The files that did not fit within the unit's limit on tokens."""
        self.tested: set[str] = set()
        """Every name that a condition has tested."""
        self.hidden: dict[Position, ReadGap] = {}
        self.hidden_copies: dict[Position, str] = {}
        self._known_names = {*CONSTANTS, *given.values()}
        """The names that the build does not define as macros, such as those that the source
        may define.
        """
        self._sources = sources
        self._given = given
        self._once: set[str] = set()
        self._includes_left = MAX_INCLUDES
        self._tokens_left = MAX_UNIT_TOKENS
        self._counted: set[str] = set()
        self._macros = Macros(dict(built_in))
        self._built_in = built_in

    def include(self, path: str, depth: int = 0) -> None:
        if path in self._once:
            return
        self._includes_left -= 1
        if depth > MAX_INCLUDE_DEPTH or self._includes_left < 0:
            raise LimitError("includes nest too deeply, or are too many")
        lexed, is_repeated = self._sources.lexed(path), path in self._counted
        if is_repeated or self._takes(path, lexed.size):
            self._counted.add(path)
            self._read(path, lexed, depth, is_repeated=is_repeated)

    def _takes(self, path: str, tokens: int) -> bool:
        """Count the tokens, if the unit has room for them. If not, the file is read no further."""
        if tokens > self._tokens_left:
            self.too_large.add(path)
            self._once.add(path)
            return False
        self._tokens_left -= tokens
        return True

    def _read(self, path: str, lexed: Lexed, depth: int, *, is_repeated: bool) -> None:
        """Preprocess a file.

        If it is included again, only the code that it adds again counts towards the limit.
        """
        code: list[Token] = []
        stack: list[_Conditional] = []
        for is_directive, tokens in lexed.lines:
            if not tokens:
                continue
            active = not stack or stack[-1].active
            try:
                if not is_directive:
                    if active and is_repeated and not self._takes(path, len(tokens)):
                        break
                    code += self._macros.expand(tokens) if active else []
                    if not active and (
                        by := next(filter(None, (c.hidden_by for c in stack)), None)
                    ):
                        code += self._hide(tokens, by)
                elif tokens[0].text.startswith(("if", "el", "endif")):
                    self._conditional(tokens, stack, active)
                elif active:
                    self._directive(path, tokens, depth)
                if is_directive and tokens[0].text in ("define", "undef"):
                    self._known_names.update(token.text for token in tokens[1:2])
            except (LimitError, RecursionError) as limit:
                reason = str(limit) if isinstance(limit, LimitError) else "it is nested too deeply"
                self.stopped.append((tokens[0].span, reason))
                self._once.add(path)
                break
        self.pieces.append((path, code))

    def _directive(self, path: str, tokens: list[Token], depth: int) -> None:
        kind, name = tokens[0].text, tokens[1].text if len(tokens) > 1 else ""
        # The evaluator relies on the prelude's meaning of the vendor's macros.
        if kind == "define" and name and name not in self._built_in:
            self._macros.define(tokens[1:])
        elif kind == "undef" and name not in self._built_in:
            self._macros.defined.pop(name, None)
        elif (kind, name) == ("pragma", "once"):
            self._once.add(path)
        elif (header := included_name(tokens)) and (found := self._sources.resolve(path, header)):
            self.include(found, depth + 1)

    def _conditional(self, tokens: list[Token], stack: list[_Conditional], active: bool) -> None:
        kind = tokens[0].text
        if kind.startswith("if"):
            stack.append(_Conditional(active, False, False))
        if kind == "endif" or not stack:
            del stack[-1:]
            return
        top = stack[-1]
        top.active, top.hidden_by = False, top.taken_by
        if top.outer_active and not top.taken:
            top.active, undefined = self._test(kind, tokens[1:])
            top.hidden_by = NO_CAUSES if top.active else undefined
            top.taken, top.taken_by = top.active, undefined if top.active else NO_CAUSES

    def _test(self, kind: str, tokens: list[Token]) -> tuple[bool, frozenset[str]]:
        """Whether a condition is true, and the undefined macros that could change that."""
        if kind == "else":
            return True, NO_CAUSES
        if kind.endswith("def"):
            asked = ["!", "defined"] if kind.endswith("ndef") else ["defined"]
            tokens = [
                each._replace(text=word) for each in tokens[:1] for word in (*asked, each.text)
            ]
        tokens = self._with_includes_found(tokens)
        asking = False
        replaced = []
        for token in tokens:
            if token.text == "defined":
                asking = True
            elif asking and token.text != "(":
                asking = False  # A name that is left counts as 0.
                replaced.append(token._replace(text="1") if self.defined(token.text) else token)
            else:
                replaced.append(token)
        words = [token.text for token in self._macros.expand(replaced)]
        self.tested.update(words)
        words = [self._given.get(word, word) for word in words]
        undefined = set(filter(is_left_to_the_build, words)) - self._known_names
        words = [str(CONSTANTS.get(word, word)) for word in words]
        result = holds(words)
        trials = {"1", *filter(str.isdigit, words)} if undefined else set()
        may_change = any(
            holds([trial if word in undefined else word for word in words]) != result
            for trial in sorted(trials)[:_MOST_TRIALS]
        )
        return result, frozenset(undefined) if may_change else NO_CAUSES

    def _with_includes_found(self, tokens: list[Token]) -> list[Token]:
        words = [token.text for token in tokens]
        for index in reversed(range(len(words) - 1)):
            if words[index : index + 2] == ["__has_include", "("]:
                end = arguments(tokens, index + 1)[1]
                header = "".join(words[index + 2 : end]).strip('"<>')
                found = self._sources.resolve(tokens[index].place.path, header)
                answer = tokens[index]._replace(text=str(int(bool(found))))
                tokens = [*tokens[:index], answer, *tokens[end + 1 :]]
        return tokens

    def defined(self, name: str) -> bool:
        self.tested.add(name)
        return (
            name in self._macros.defined
            or name in self._given
            or name in CONSTANTS
            or name == "__has_include"
        )

    def _hide(self, tokens: list[Token], macros: frozenset[str]) -> list[Token]:
        """Record left-out code that calls something, and return the token that marks its place."""
        calls = (a.text for a, b in pairwise(tokens) if b.text in ("(", "<"))
        if not any(name.isidentifier() and not _ONLY_PRINTS.search(name) for name in calls):
            return []
        span, names = cover(tokens[0].span, tokens[-1].span), "`, `".join(sorted(macros))
        message = f"`#if` leaves this code out, since nothing defines `{names}`"
        self.hidden[span] = ReadGap(span, message, macros)
        self.hidden_copies |= copy_sites(tokens)
        return [Token(HIDDEN, span)]


@cache
def _prelude(defines: tuple[tuple[str, str], ...]) -> tuple[list[Token], Mapping[str, Macro]]:
    """The code and macros that every unit starts with. Its only directive is `#define`."""
    source = files(__package__).joinpath("prelude.h").read_text(encoding="utf-8")
    macros = Macros({name: Macro(None, False, [text]) for name, text in defines})
    code: list[Token] = []
    for is_directive, tokens in lex(PRELUDE, source).lines:
        if is_directive:
            macros.define(tokens[1:])
        else:
            code += macros.expand(tokens)
    return code, macros.defined
