"""Rewrite the vendor's extensions as plain C++, token for token, so that positions survive."""

from __future__ import annotations

import re

from tilewright.reader.front.tokens import Token, arguments
from tilewright.reader.limits import MAX_NESTING, MAX_STATEMENT_ANGLES, LimitError

LAUNCH = "__launch__"
"""`kernel<<<n, l2, stream>>>(x)` becomes `kernel(__launch__(n, l2, stream), x)`."""

_QUALIFIER = re.compile(
    r"__(aicore|gm|ubuf|cbuf|ca|cb|cc|fbuf|ssbuf|biasbuf|local_mem|restrict|inline|forceinline"
    r"|force_inline|host|device|host_aicore|sim[dt]_\w+|no_simd_vf_fusion|kfc_workspace|aicpu"
    r"|BLOCK_LOCAL|VEC_SCOPE|volatile|callee|in|out|inout|sk|spk)(__)?|inline|volatile|register"
)
_ATTRIBUTES = frozenset(
    {"__attribute__", "__launch_bounds__", "__schedmode__", "alignas", "_Pragma"}
)
_ENTRY_MARKS = {"__global__": "kernel", "__vector__": "vector", "__cube__": "cube"}
_FUNCTION_MACRO = re.compile(r"[A-Z_]*(DEVICE|AICORE|INLINE)[A-Z_]*")
_CORE_TESTS = frozenset(
    {"ASCEND_IS_AIV", "ASCEND_IS_AIC", "ASCEND_IS_NOT_AIV", "ASCEND_IS_NOT_AIC"}
)
_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")
_SPECIAL = re.compile(rf"__.*|{_QUALIFIER.pattern}|{_FUNCTION_MACRO.pattern}|ASCEND_IS.*")
_PUNCTUATION = frozenset({"<<<", ">>>", "[", "operator", *_ATTRIBUTES})


def plain_cpp(tokens: list[Token]) -> tuple[list[Token], dict[int, str]]:
    """The rewritten tokens, and marks such as `kernel` by the index of the token that follows."""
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
        elif text in _ATTRIBUTES and after[0] == "(":
            words, resume = [], _skip_parenthesis(tokens, index + 1)[1]
        elif text == "[" and after[0] in ("[", "aicore", "host"):
            ahead = [following.text for following in tokens[index : index + 40]]
            if "]" in ahead:
                words, resume = [], index + ahead.index("]") + 1 + (after[0] == "[")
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
    return plain, marks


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
