"""Macro expansion. The expanded tokens get the position where the macro was used."""

from __future__ import annotations

from typing import NamedTuple

from cost_model.program import Position
from tilewright.reader.front.tokens import Token, arguments, cover
from tilewright.reader.limits import MAX_MACRO_DEPTH, MAX_MACRO_TOKENS, LimitError


class Macro(NamedTuple):
    parameters: list[str] | None
    variadic: bool
    body: list[str]


class Macros:
    """The macros of one translation unit."""

    def __init__(self, defined: dict[str, Macro]) -> None:
        self.defined = defined
        self._tokens_left = MAX_MACRO_TOKENS

    def define(self, tokens: list[Token]) -> None:
        """Define a macro from the tokens after `#define`."""
        name, words = tokens[0], [token.text for token in tokens]
        if words[1:2] != ["("] or tokens[1].span[1:3] != name.span[3:5]:
            self.defined[name.text] = Macro(None, False, words[1:])
            return
        parts, end = arguments(tokens, 1)
        names = [part[0].text.replace("...", "__VA_ARGS__") for part in parts if part]
        self.defined[name.text] = Macro(names, "..." in words[:end], words[end + 1 :])

    def expand(
        self, tokens: list[Token], active: frozenset[str] = frozenset(), depth: int = 0
    ) -> list[Token]:
        if depth > MAX_MACRO_DEPTH:
            raise LimitError(f"macros nest more than {MAX_MACRO_DEPTH} deep")
        done: list[Token] = []
        resume = 0
        for index, token in enumerate(tokens):
            if index < resume:
                continue
            done.append(token)
            used = active
            # A macro may expand to the name of another, whose arguments follow in the text.
            while done and (name := done[-1].text) in self.defined and name not in used:
                macro, span = self.defined[name], done[-1].span
                parts: list[list[Token]] = []
                if macro.parameters is not None:
                    if index + 1 >= len(tokens) or tokens[index + 1].text != "(":
                        break
                    parts, end = arguments(tokens, index + 1)
                    self._spend(end - index)
                    if end == len(tokens):
                        break
                    index, span = end, cover(span, tokens[end].span)
                elif done[-1] is not token:
                    break
                body = self._substitute(macro, parts, span, active, depth)
                used = used | {name}
                done[-1:] = written = self.expand(body, active | {name}, depth + 1)
                resume = index + 1
                if not written:
                    break
        return done

    def _spend(self, tokens: int) -> None:
        self._tokens_left -= tokens + 1
        if self._tokens_left < 0:
            raise LimitError(f"macros expand to more than {MAX_MACRO_TOKENS} tokens")

    def _substitute(
        self,
        macro: Macro,
        parts: list[list[Token]],
        span: Position,
        active: frozenset[str],
        depth: int,
    ) -> list[Token]:
        if macro.parameters is not None or "," in macro.body or "=" in macro.body:
            span = span._replace(editable=False)
        given = _bind(macro, parts, span)
        expanded: dict[str, list[Token]] = {}
        written: list[Token] = []
        left: list[Token] = []
        words = ["", *macro.body, ""]
        for before, word, after in zip(words, macro.body, words[2:], strict=False):
            if word == "##" or (word == "#" and after in given):
                continue
            if word not in given:
                piece = [Token(word, span)]
            elif before == "#":
                piece = [Token('""', span)]
            elif "##" in (before, after):
                piece = given[word]
            else:
                if word not in expanded:
                    expanded[word] = self.expand(given[word], active, depth + 1)
                piece = expanded[word]
            if before == "##" and left and left[-1].text == "," and not piece:
                written.pop()
            elif before == "##" and left and piece and left[-1].text != ",":
                piece = [Token(written.pop().text + piece[0].text, span), *piece[1:]]
                self._spend(len(piece[0].text))
            self._spend(len(piece))
            written += piece
            left = piece if piece or before != "##" else written[-1:] if left else []
        return written


def _bind(macro: Macro, parts: list[list[Token]], span: Position) -> dict[str, list[Token]]:
    names = macro.parameters or []
    given = {name: parts[index] if index < len(parts) else [] for index, name in enumerate(names)}
    if macro.variadic and names:
        rest = parts[len(names) - 1 :]
        given[names[-1]] = [token for part in rest for token in (Token(",", span), *part)][1:]
    return given
