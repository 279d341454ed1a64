"""Read tree-sitter's expressions and types into our syntax tree."""

from __future__ import annotations

from array import array

from tree_sitter import Node as Tree

from cost_model.program import Position
from tilewright.reader.front import syntax as s
from tilewright.reader.front.dialect import BRACES
from tilewright.reader.front.integers import width_of_words
from tilewright.reader.front.tokens import Token, cover

_PLAIN_NAMES = frozenset(
    {"identifier", "type_identifier", "field_identifier", "namespace_identifier", "primitive_type"}
)
_NAMES = frozenset({"this", "auto", "operator_name", "destructor_name", "operator_cast"})
_TEMPLATE_NAMES = frozenset({"template_type", "template_function", "template_method"})
_LITERALS = frozenset({"number_literal", "true", "false", "null", "char_literal"})
_WRAPPERS = frozenset(
    {"parenthesized_expression", "dependent_type", "dependent_name", "placeholder_type_specifier"}
)
_CASTS = frozenset({"static_cast", "reinterpret_cast", "const_cast", "dynamic_cast"})
_FOLDS = frozenset({"+", "*", "&", "|", "&&", "||", ","})
"""The operators whose folds give the same result from the left and from the right."""
_SPELLED = {"and": "&&", "or": "||", "not": "!"}


class ExpressionReader:
    """`words` are the tokens as tree-sitter saw them, joined by single spaces."""

    def __init__(self, tokens: list[Token], words: list[str]) -> None:
        self._tokens = tokens
        self._words = words
        self._token_at = array("I")
        for index, word in enumerate(words):
            self._token_at.extend([index] * (len(word) + 1))

    def extent(self, tree: Tree) -> tuple[int, int]:
        """The indices of the first and last token."""
        start, end = tree.byte_range
        return self._token_at[start], self._token_at[end - 1 if end > start else start]

    def span(self, tree: Tree) -> Position:
        first, last = self.extent(tree)
        start = self._tokens[first].span
        return start if first == last else cover(start, self._tokens[last].span)

    def words(self, tree: Tree) -> list[str]:
        first, last = self.extent(tree)
        return self._words[first : last + 1]

    def first_word(self, tree: Tree) -> str:
        return self._words[self._token_at[tree.start_byte]]

    def unreadable(self, tree: Tree) -> s.Unreadable:
        names = {word: None for word in self.words(tree) if word.isidentifier()}
        return s.Unreadable(self.span(tree), tuple(names))

    def child(self, tree: Tree, field: str) -> s.Node:
        return self.optional(tree, field) or self.unreadable(tree)

    def optional(self, tree: Tree, field: str) -> s.Node | None:
        found = tree.child_by_field_name(field)
        return None if found is None else self.expression(found)

    def each(self, tree: Tree | None) -> list[s.Node]:
        return [self.expression(item) for item in tree.named_children] if tree else []

    def name(self, tree: Tree | None, parent: Tree) -> s.Name:
        found = None if tree is None else self.expression(tree)
        return found if isinstance(found, s.Name) else s.Name(self.span(parent), "")

    def lambda_function(self, tree: Tree) -> s.Node:
        raise NotImplementedError

    def expression(self, tree: Tree) -> s.Node:
        kind = tree.type
        if kind in _PLAIN_NAMES:
            index = self._token_at[tree.start_byte]
            return s.Name(self._tokens[index].span, self._words[index])
        span = self.span(tree)
        if kind in _NAMES:
            return s.Name(span, "".join(self.words(tree)))
        if kind in _LITERALS:
            return s.Literal(span, "".join(self.words(tree)))
        if kind in _WRAPPERS and tree.named_child_count:
            inner = self.expression(tree.named_children[-1])
            if kind == "parenthesized_expression" and not isinstance(inner, s.Name):
                inner.span = span
            return inner
        return self._operation(tree, kind, span) or self._type(tree, kind, span)

    def _operation(self, tree: Tree, kind: str, span: Position) -> s.Node | None:
        field = tree.child_by_field_name
        symbol = field("operator")
        operator = "" if symbol is None else _SPELLED.get(symbol.type, symbol.type)
        match kind:
            case "binary_expression" | "comma_expression":
                left, right = self.child(tree, "left"), self.child(tree, "right")
                found = s.Binary(span, operator or ",", left, right)
                return self._template_call(tree, found) or found
            case "call_expression":
                return self._call(tree, span)
            case "field_expression":
                return s.Member(span, self.child(tree, "argument"), self.name(field("field"), tree))
            case "subscript_expression" if indices := self.each(field("indices")):
                return s.Index(span, self.child(tree, "argument"), indices[-1])
            case "assignment_expression":
                target, value = self.child(tree, "left"), self.child(tree, "right")
                return s.Assign(span, operator[:-1], target, value)
            case "update_expression":
                one, postfix = s.Literal(span, "1"), tree.children[0].is_named
                return s.Assign(span, operator[0], self.child(tree, "argument"), one, postfix)
            case "unary_expression" | "pointer_expression":
                return s.Unary(span, operator, self.child(tree, "argument"))
            case "conditional_expression":
                parts = ("condition", "consequence", "alternative")
                return s.Choice(span, *(self.child(tree, part) for part in parts))
            case "cast_expression":
                return s.Cast(span, self.child(tree, "type"), self.child(tree, "value"))
            case "compound_literal_expression" if self.first_word(tree) == BRACES:
                return self.child(tree, "value")
            case "compound_literal_expression":
                return s.Cast(span, self.child(tree, "type"), self.child(tree, "value"))
            case "initializer_list" | "argument_list":
                return self.braces(tree)
            case "sizeof_expression" | "decltype" if "..." not in self.words(tree):
                operand = self.expression(tree.named_children[-1])
                return s.Unary(span, kind.removesuffix("_expression"), operand)
            case "sizeof_expression":
                return s.Unary(span, "sizeof...", self.expression(tree.named_children[-1]))
            case "fold_expression" if operator in _FOLDS and tree.named_child_count == 1:
                return s.Fold(span, operator, self.each(tree)[0], self.unreadable(tree).names)
            case "parameter_pack_expansion":
                return s.Unary(span, "...", self.child(tree, "pattern"))
            case "lambda_expression":
                return self.lambda_function(tree)
            case "string_literal" | "concatenated_string":
                return s.Literal(span, '""')
        return None

    def _template_call(self, tree: Tree, read: s.Binary) -> s.Call | None:
        """Repair `x.f<false>(a, b)`, which the grammar may read as two comparisons."""
        inner, parts = read.left, tree.named_children
        if read.operator != ">" or not isinstance(inner, s.Binary) or inner.operator != "<":
            return None
        if [part.type for part in parts] != ["binary_expression", "parenthesized_expression"]:
            return None
        name = inner.left.name if isinstance(inner.left, s.Member) else inner.left
        if not isinstance(name, s.Name):
            return None
        name.arguments, arguments = [inner.right], [read.right]
        while isinstance(last := arguments[-1], s.Binary) and last.operator == ",":
            arguments[-1:] = last.left, last.right
        return s.Call(read.span, inner.left, arguments)

    def _call(self, tree: Tree, span: Position) -> s.Node:
        callee = self.child(tree, "function")
        arguments = self.each(tree.child_by_field_name("arguments"))
        if isinstance(callee, s.Name) and callee.text in _CASTS and callee.arguments and arguments:
            return s.Cast(span, callee.arguments[0], arguments[0])
        return s.Call(span, callee, arguments)

    def braces(self, tree: Tree) -> s.Braces:
        braces = s.Braces(self.span(tree), [], [])
        for item in tree.named_children:
            designated = item.type == "initializer_pair"
            braces.names.append(self.words(item)[1] if designated else None)
            braces.items.append(self.child(item, "value") if designated else self.expression(item))
        return braces

    def _type(self, tree: Tree, kind: str, span: Position) -> s.Node:
        field = tree.child_by_field_name
        if kind in _TEMPLATE_NAMES:
            name = self.name(field("name"), tree)
            name.arguments = self.each(field("arguments"))
            return name
        if kind == "qualified_identifier":
            outermost = name = self.name(field("name"), tree)
            while outermost.scope:
                outermost = outermost.scope
            outermost.scope = self.name(field("scope"), tree)
            return name
        if kind == "type_descriptor":
            base, declarator = self.child(tree, "type"), field("declarator")
            words = [] if declarator is None else self.words(declarator)
            if "(" in words:  # `f<g(x)>` reads as a function type.
                return self._call_in_type(base, declarator) or self.unreadable(tree)
            for _ in range(words.count("*")):
                base = s.PointerTo(span, base)
            return base
        if kind == "sized_type_specifier":
            return s.Name(span, _sized_type(self.words(tree)))
        if kind in ("struct_specifier", "class_specifier", "enum_specifier"):
            return self.name(field("name"), tree)
        return self.unreadable(tree)

    def _call_in_type(self, callee: s.Node, declarator: Tree | None) -> s.Node | None:
        parameters = declarator and declarator.child_by_field_name("parameters")
        if not declarator or not parameters or self.words(declarator)[0] != "(":
            return None
        return s.Call(callee.span, callee, self.misread_arguments(parameters))

    def misread_arguments(self, parameters: Tree) -> list[s.Node]:
        """Arguments that the grammar read as parameters, as in `Params p(rows, a * b);`."""
        arguments: list[s.Node] = []
        for item in parameters.named_children:
            value, rest = self.child(item, "type"), item.child_by_field_name("declarator")
            arguments.append(value if rest is None else self._misread(value, rest))
        return arguments

    def _misread(self, left: s.Node, rest: Tree) -> s.Node:
        """Join `left` with the text after it, which the grammar read as a declarator."""
        span, inner = cover(left.span, self.span(rest)), rest.child_by_field_name("declarator")
        if rest.type == "pointer_declarator" and inner and inner.type == "identifier":
            return s.Binary(span, "*", left, self.expression(inner))
        if rest.type == "pointer_declarator" and inner and inner.type == "function_declarator":
            callee, parameters = self.child(inner, "declarator"), inner.children[-1]
            arguments = self.misread_arguments(parameters)
            is_size = getattr(callee, "text", "") == "sizeof" and len(arguments) == 1
            right = (
                s.Unary(span, "sizeof", arguments[0])
                if is_size
                else s.Call(span, callee, arguments)
            )
            return s.Binary(span, "*", left, right)
        if rest.type == "abstract_array_declarator" and inner is None:
            return s.Index(span, left, self.child(rest, "size"))
        if rest.type == "abstract_function_declarator" and inner is None:
            return self._call_in_type(left, rest) or s.Unreadable(span)
        return s.Unreadable(span)


def _sized_type(words: list[str]) -> str:
    return "double" if "double" in words else width_of_words(words).name
