"""Rewrite the vendor's extensions as plain C++, token by token, so that positions are kept."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from cost_model.program import Position
from tilewright.reader.front.tokens import Token, arguments
from tilewright.reader.limits import MAX_NESTING, MAX_STATEMENT_ANGLES, LimitError

LAUNCH = "__launch__"
"""`kernel<<<n, l2, stream>>>(x)` becomes `kernel(__launch__(n, l2, stream), x)`."""

BRACES = "__braces__"
HIDDEN = "__hidden__"
"""Marks where `#if` left code out because a macro is not defined."""
CALL_OPERATOR = "operator_call"
"""Replaces `operator()` before template arguments, which the grammar does not accept."""
REGISTER_SCOPE = "__VEC_SCOPE__"
"""The keyword before a block of register code. It becomes the condition of an `if`."""
REGISTERS, THREADS = "registers", "threads"
"""The marks of a function of register code, and of one of SIMT code."""

_QUALIFIER = re.compile(
    r"__(aicore|gm|ubuf|cbuf|ca|cb|cc|fbuf|ssbuf|biasbuf|local_mem|restrict|inline|forceinline"
    r"|force_inline|host|device|host_aicore|sim[dt]_\w+|no_simd_vf_fusion|kfc_workspace|aicpu"
    r"|BLOCK_LOCAL|VEC_SCOPE|volatile|callee|in|out|inout|sk|spk)(__)?|inline|volatile|register"
)
_ATTRIBUTES = frozenset(
    {"__attribute__", "__launch_bounds__", "LAUNCH_BOUND", "__schedmode__", "alignas", "_Pragma"}
)
_ENTRY_MARKS = {
    "__global__": "kernel",
    "__vector__": "vector",
    "__cube__": "cube",
    "__simd_vf__": REGISTERS,
    "__simt_vf__": THREADS,
}
_FUNCTION_MACRO = re.compile(r"[A-Z_]*(DEVICE|AICORE|INLINE)[A-Z_]*")
_CORE_TESTS = frozenset(
    {"ASCEND_IS_AIV", "ASCEND_IS_AIC", "ASCEND_IS_NOT_AIV", "ASCEND_IS_NOT_AIC"}
)
_SIGNS = frozenset("+-*&")
_BEFORE_A_TYPE = frozenset({"typename", "class", "struct", "using", "enum"})
_TYPE_NAME = re.compile(
    r"\w+_t|int|long|short|char|unsigned|bool|half|float|double|void|decltype|type|[TU]\d?|DTYPE_\w+"
)
_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")
_SPECIAL = re.compile(rf"__.*|{_QUALIFIER.pattern}|{_FUNCTION_MACRO.pattern}|ASCEND_IS.*")
_PUNCTUATION = frozenset({"<<<", ">>>", "[", "*", "operator", "template", *_ATTRIBUTES})


class Plain(NamedTuple):
    """The rewritten tokens. Each removed item is stored under the index of the token after it."""

    tokens: list[Token]
    marks: dict[int, str]
    """Such as `kernel`."""
    hidden: dict[int, list[Position]]


def plain_cpp(tokens: list[Token]) -> Plain:
    tokens = _with_named_braces(_without_false_casts(tokens))
    hidden: dict[int, list[Position]] = {}
    special = {text for text in {t.text for t in tokens} if _SPECIAL.fullmatch(text)} | _PUNCTUATION
    plain: list[Token] = []
    marks: dict[int, str] = {}
    resume, launching = 0, False
    for index, token in enumerate(tokens):
        text = token.text
        if index < resume:
            continue
        if text not in special:
            plain.append(token)
            continue
        before = plain[-1].text if plain else ""
        after = [following.text for following in tokens[index + 1 : index + 3]] + ["", ""]
        words = [text]
        if text in _ENTRY_MARKS or (text == "__mix__" and after[0] == "("):
            mark = _ENTRY_MARKS.get(text, "")
            if not mark:
                parts, resume = _skip_parenthesis(tokens, index + 1)
                mark = "mix_" + "_".join(part[0].text for part in parts if part)
            marks[len(plain)] = f"{marks.get(len(plain), '')} {mark}"
            words = []
        elif text == REGISTER_SCOPE and after[0] == "{":
            words = ["if", "(", text, ")"]
        elif text == "template":
            words = [] if before in (".", "->", "::") and after[1] != "<" else words
        elif text == "*" and before == "::":  # A pointer to a member is declared as any other.
            _drop_qualifier(plain)
        elif text == "*":
            words = [] if before in (".", "->") else words  # It is used as the member would be.
        elif text == HIDDEN:
            hidden.setdefault(len(plain), []).append(token.span)
            words = []
        elif text in _ATTRIBUTES and after[0] == "(":
            words, resume = [], _skip_parenthesis(tokens, index + 1)[1]
        elif text == "[" and after[0] in ("[", "aicore", "host"):
            ahead = [following.text for following in tokens[index : index + 40]]
            if "]" in ahead:
                words, resume = [], index + ahead.index("]") + 1 + (after[0] == "[")
        elif text == "operator" and [t.text for t in tokens[index + 1 : index + 4]] == list("()<"):
            words, resume = [CALL_OPERATOR], index + 3
        elif text == "operator" and after[0] + after[1] in ("()", "[]"):
            words, resume = [text, after[0] + after[1]], index + 3
        elif text == "<<<":
            words, launching = ["(", LAUNCH, "("], True
        elif text == ">>>" and launching and after[0] == "(":
            words = [")"] if after[1] == ")" else [")", ","]
            resume, launching = index + 2, False
        elif text == ">>>":
            words = [">", ">", ">"]
        elif text in _CORE_TESTS and before == "if":
            words = ["(", text, ")"]
        elif _QUALIFIER.fullmatch(text) or _is_function_macro(text, before, after[0]):
            words = []
        plain += [Token(word, token.span) for word in words]
    return Plain(plain, marks, hidden)


def _drop_qualifier(plain: list[Token]) -> None:
    """Take a class name such as `space::Kernel<T>::` from the end."""
    while plain and plain[-1].text == "::":
        plain.pop()
        depth = 0
        while plain and (depth or plain[-1].text in (">", ">>")):
            text = plain.pop().text
            depth += {">": 1, ">>": 2, "<": -1}.get(text, 0)
        if plain and plain[-1].text.isidentifier():
            plain.pop()


def _without_false_casts(tokens: list[Token]) -> list[Token]:
    """Double the brackets in `(y) + 1`, which the grammar would read as a cast of `+1`."""
    words = [token.text for token in tokens]
    types = {name for word, name in pairwise(words) if word in _BEFORE_A_TYPE}
    opened: list[int] = []
    doubled: set[int] = set()
    for index, word in enumerate(words[:-1]):
        if word == "(":
            opened.append(index)
        elif word == ")" and opened:
            start = opened.pop()
            is_call = words[start - 1].isidentifier() and words[start - 1] != "return"
            if words[index + 1] in _SIGNS and not is_call and _is_value(words, start + 1, types):
                doubled |= {start, index}
    return [each for i, token in enumerate(tokens) for each in (token,) * (1 + (i in doubled))]


def _with_named_braces(tokens: list[Token]) -> list[Token]:
    """Put a name before the braces of the default argument `= {}`, because the grammar
    needs a type there.
    """
    named: list[Token] = []
    opened: list[str] = []
    for token in tokens:
        if token.text in _OPENING:
            if token.text == "{" and opened[-1:] == ["("] and named[-1].text == "=":
                named.append(Token(BRACES, token.span))
            opened.append(token.text)
        elif token.text in _CLOSING:
            del opened[-1:]
        named.append(token)
    return named


def _is_value(words: list[str], start: int, types: set[str]) -> bool:
    """Whether a name that is not a type starts here, alone or with an index or arguments."""
    while words[start + 1 : start + 2] == ["::"] and start + 3 < len(words):
        start += 2
    name = words[start]
    is_type = name in types or _TYPE_NAME.fullmatch(name)
    return name.isidentifier() and not is_type and words[start + 1] in (")", "[", "(")


def _skip_parenthesis(tokens: list[Token], opening: int) -> tuple[list[list[Token]], int]:
    parts, end = arguments(tokens, opening)
    return parts, end + 1


def _is_function_macro(text: str, before: str, after: str) -> bool:
    """A macro like `CATLASS_DEVICE`, from a header that we were not given."""
    starts_declaration = before in ("", ";", "{", "}", ">", ":", "static", "constexpr")
    named = after.isidentifier() or after == "~"
    return starts_declaration and named and bool(_FUNCTION_MACRO.fullmatch(text))


def check_nesting(tokens: list[Token]) -> None:
    depth = angles = 0
    for token in tokens:
        if token.text in (";", "{", "}"):
            angles = 0
        elif token.text in ("<", ">"):
            angles = angles + 1 if token.text == "<" else max(angles - 1, 0)
            if angles > MAX_STATEMENT_ANGLES:
                raise LimitError(f"a statement has more than {MAX_STATEMENT_ANGLES} unclosed `<`")
        if token.text in _OPENING:
            depth += 1
            if depth > MAX_NESTING:
                raise LimitError(f"brackets nest more than {MAX_NESTING} deep")
        elif token.text in _CLOSING and depth:
            depth -= 1
