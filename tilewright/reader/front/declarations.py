"""Read tree-sitter's declarations and statements into our syntax tree."""

from __future__ import annotations

from bisect import bisect_left

from tree_sitter import Node as Tree

from cost_model.program import Position
from tilewright.reader.front import syntax as s
from tilewright.reader.front.expressions import ExpressionReader
from tilewright.reader.front.tokens import Token

_CLASSES = frozenset({"class_specifier", "struct_specifier"})
_GROUPS = frozenset({"ERROR", "linkage_specification", "declaration_list", "compound_statement"})
_VARIABLES = frozenset({"declaration", "field_declaration"})
_LOCAL_DECLARATIONS = frozenset(
    {"alias_declaration", "type_definition", "using_declaration", "enum_specifier"}
    | {"namespace_alias_definition", "static_assert_declaration", "union_specifier", *_CLASSES}
)
_JUMPS = frozenset({"return_statement", "break_statement", "continue_statement", "goto_statement"})


class DeclarationReader(ExpressionReader):
    def __init__(
        self,
        tokens: list[Token],
        words: list[str],
        marks: dict[int, str],
        hidden: dict[int, list[Position]],
    ) -> None:
        super().__init__(tokens, words)
        self._marks = marks
        self._hidden = hidden
        self._stray = [
            i for i, word in enumerate(words) if len(word) == 1 and word != tokens[i].text
        ]
        self.lost: list[Position] = []

    def members(self, tree: Tree | None) -> list[s.Node]:
        """What a file, namespace or class declares."""
        return [d for item in tree.named_children for d in self._declaration(item)] if tree else []

    def _declaration(self, tree: Tree) -> list[s.Node]:
        kind, field = tree.type, tree.child_by_field_name
        if kind == "ERROR":
            self.lost.append(self.span(tree))
        if kind in _GROUPS:
            return self.members(tree)
        if kind in _VARIABLES:
            return self._variables(tree, local=False)
        if kind in _CLASSES or kind == "enum_specifier":
            return self._user_type(tree, "")
        span = self.span(tree)
        match kind:
            case "function_definition":
                return self._function(tree, field("declarator"))
            case "template_declaration":
                return self._template(tree)
            case "namespace_definition":
                members, name = self.members(field("body")), field("name")
                for part in reversed(self.words(name)[::2] if name else []):
                    members = [s.Namespace(span, part, members)]
                return members
            case "namespace_alias_definition":
                target = None
                for part in self.words(tree)[3:-1]:
                    target = target if part == "::" else s.Name(span, part, None, target)
                return [s.Alias(span, self.words(tree)[1], target)] if target else []
            case "alias_declaration":
                return [
                    s.Alias(span, self.name(field("name"), tree).text, self.child(tree, "type"))
                ]
            case "type_definition":
                return self._typedef(tree)
            case "using_declaration" if tree.named_child_count:
                name_used = self.name(tree.named_children[-1], tree)
                return [s.Using(span, name_used, "namespace" in self.words(tree))]
        return []

    def _typedef(self, tree: Tree) -> list[s.Node]:
        alias = self._variable(tree, tree.child_by_field_name("declarator"))
        defined = self._user_type(tree.child_by_field_name("type"), alias.name)
        names_itself = isinstance(alias.type, s.Name) and alias.type.text in ("", alias.name)
        if alias.type is None or names_itself:
            return defined
        return [*defined, s.Alias(alias.span, alias.name, alias.type)]

    def _template(self, tree: Tree) -> list[s.Node]:
        parameters = self._parameters(tree.child_by_field_name("parameters"))
        inner = tree.named_children[-1]
        declared = self._declaration(inner)
        if inner.type in _CLASSES and not declared:
            name = self.name(inner.child_by_field_name("name"), inner)
            if name.arguments is None:
                declared = [s.Class(self.span(inner), name.text, [], [], has_body=False)]
        for item in declared:
            if isinstance(item, s.Function) and item.name.scope and item.name.scope.arguments:
                if tree.named_children[-1].type == "template_declaration":
                    item.template = item.class_template
                item.class_template = parameters
            elif isinstance(item, s.Function | s.Class | s.Alias | s.Variable):
                item.template = parameters
        return declared

    def _user_type(self, tree: Tree | None, default_name: str) -> list[s.Node]:
        body = tree and tree.child_by_field_name("body")
        if not tree or not body:
            return []
        span, name = self.span(tree), self.name(tree.child_by_field_name("name"), tree)
        if tree.type == "enum_specifier":
            members = [(self.words(e)[0], self.optional(e, "value")) for e in body.named_children]
            scoped = tree.children[1].type in ("class", "struct")
            return [s.Enum(span, name.text or default_name, scoped, members)]
        if tree.type not in _CLASSES:
            return []
        clauses = [item for item in tree.named_children if item.type == "base_class_clause"]
        bases: list[s.Node] = [b for c in clauses for b in self.each(c) if isinstance(b, s.Name)]
        return [s.Class(span, name.text or default_name, bases, self.members(body), name.arguments)]

    def _variables(self, tree: Tree, *, local: bool) -> list[s.Node]:
        declared = self._user_type(tree.child_by_field_name("type"), "")
        for index, item in enumerate(tree.children):
            role = tree.field_name_for_child(index)
            if role == "default_value" and declared and isinstance(declared[-1], s.Variable):
                declared[-1].value = self.expression(item)
            elif role != "declarator":
                continue
            elif not local and _function_declarator(item):
                declared += self._function(tree, item)
            elif "[" in self.words(item)[:2] and not self.words(item)[0].isidentifier():
                names = [w for w in self.words(item.children[0]) if w.isidentifier()]
                declared.append(s.Unpack(self.span(tree), names, self.child(item, "value")))
            else:
                declared.append(self._variable(tree, item))
        return declared

    def _variable(self, tree: Tree, declarator: Tree | None) -> s.Variable:
        """Apply a declarator, from the outside in, to the type that `tree` starts with."""
        qualifiers = {self.first_word(item) for item in tree.children}
        variable = s.Variable(self.span(declarator or tree), "", self.optional(tree, "type"))
        variable.is_const = bool(qualifiers & {"const", "constexpr"})
        variable.is_static = "static" in qualifiers
        while declarator is not None:
            kind, inner = declarator.type, declarator.child_by_field_name("declarator")
            base = variable.type or s.Unreadable(variable.span)
            if kind == "init_declarator":
                variable.value = self.child(declarator, "value")
            elif kind.endswith("pointer_declarator"):
                variable.type = s.PointerTo(variable.span, base)
            elif kind.endswith("array_declarator"):
                variable.type = s.ArrayOf(variable.span, base, self.optional(declarator, "size"))
            elif kind == "function_declarator" and _is_function_pointer(declarator):
                variable.type = s.Name(variable.span, "auto")
            elif kind == "function_declarator":
                listed = declarator.child_by_field_name("parameters")
                items = self.misread_arguments(listed) if listed else []
                variable.value = s.Braces(variable.span, items, [None] * len(items))
            elif kind.endswith("_declarator"):
                variable.is_reference |= "reference" in kind
                variable.is_pack |= "variadic" in kind
                inner = declarator.named_children[-1] if declarator.named_child_count else None
            else:
                name = self.name(declarator, tree)
                variable.name = "" if name.scope else name.text
                variable.pattern = name.arguments
            declarator = inner
        return variable

    def _parameters(self, tree: Tree | None) -> list[s.Variable]:
        parameters = []
        for item in tree.named_children if tree else []:
            if "type_parameter" in item.type or item.type.startswith("template_template"):
                own = item.named_children[-1] if item.type.startswith("template_template") else item
                names = [w for w in self.words(own)[1:3] if w not in ("...", "=")] or [""]
                parameter = s.Variable(
                    self.span(item), names[0] if "=" not in self.words(own)[:2] else "", None
                )
                parameter.value = self.optional(own, "default_type")
                parameter.is_pack = "variadic" in item.type
            else:
                parameter = self._variable(item, item.child_by_field_name("declarator"))
                parameter.value = self.optional(item, "default_value")
            if self.words(item) != ["void"]:
                parameters.append(parameter)
        return parameters

    def _function(self, tree: Tree, declarator: Tree | None) -> list[s.Node]:
        signature = _function_declarator(declarator)
        if signature is None or declarator is None:
            return []
        body = tree.child_by_field_name("body")
        qualifiers = {self.first_word(item) for item in tree.children}
        is_virtual = "virtual" in qualifiers
        if body is None and tree.type == "function_definition" and not is_virtual:
            return []  # `= default` or `= delete`
        result = self.optional(tree, "type")
        if result and declarator.type == "pointer_declarator":
            result = s.PointerTo(result.span, result)
        first, last = self.extent(tree)[0], self.extent(signature)[0]
        marks = " ".join(self._marks.get(index, "") for index in range(first, last + 1))
        function = s.Function(
            self.span(tree),
            self.name(signature.child_by_field_name("declarator"), tree),
            self._parameters(signature.child_by_field_name("parameters")),
            result,
            (lambda: self.statement(body)) if body else None,
            gives_reference=declarator.type == "reference_declarator",
            is_virtual=is_virtual,
            is_static="static" in qualifiers,
            marks=frozenset(marks.split()),
            words=frozenset(self.words(body) if body else ()),
        )
        for listed in tree.named_children:
            for item in listed.named_children if listed.type == "field_initializer_list" else []:
                if item.named_child_count > 1:
                    name, value = item.named_children[0], item.named_children[-1]
                    function.initializers.append((self.name(name, item), self.braces(value)))
        return [function]

    def lambda_function(self, tree: Tree) -> s.Node:
        span, body = self.span(tree), tree.child_by_field_name("body")
        signature = tree.child_by_field_name("declarator")
        parameters = self._parameters(signature and signature.child_by_field_name("parameters"))
        read_body = (lambda: self.statement(body)) if body else None
        function = s.Function(span, s.Name(span, "operator()"), parameters, None, read_body)
        if template := tree.child_by_field_name("template_parameters"):
            function.template = self._parameters(template)
        return function

    def statement(self, tree: Tree) -> s.Node:
        kind, span = tree.type, self.span(tree)
        if kind == "compound_statement":
            statements: list[s.Node] = []
            for item in tree.children[1:]:
                statements += map(s.Hidden, self._hidden.get(self.extent(item)[0], ()))
                statements += [self.statement(item)] if item.is_named else []
            return s.Block(span, statements, scoped=any(map(_may_declare, statements)))
        if control := self._control(tree, kind):
            return control
        if kind == "else_clause" and tree.named_child_count == 1:
            return self.statement(tree.named_children[0])
        if kind in _JUMPS:
            value = next(iter(self.each(tree)), None) if not tree.has_error else s.Unreadable(span)
            return s.Jump(span, self.words(tree)[0], value)
        if tree.has_error or (self._stray and self._has_stray(tree)):
            return self.unreadable(tree)
        if kind in ("declaration", "function_definition") and (
            assignment := self._element_assignment(tree)
        ):
            return assignment
        if kind == "declaration" or kind in _LOCAL_DECLARATIONS:
            local = kind == "declaration"
            declared = self._variables(tree, local=True) if local else self._declaration(tree)
            return declared[0] if len(declared) == 1 else s.Block(span, declared, scoped=False)
        if kind in ("expression_statement", "init_statement", "else_clause", "labeled_statement"):
            inner = tree.named_children[-1:]
            return self.statement(inner[0]) if inner else s.Block(span, [])
        return self.expression(tree)

    def _element_assignment(self, tree: Tree) -> s.Node | None:
        """Repair `tensor(i) = x;`, which the grammar reads as a declaration of `i` or of a
        function.
        """
        words, declarator = self.words(tree), tree.child_by_field_name("declarator")
        if declarator is None or words[1:2] + words[3:5] != ["(", ")", "="]:
            return None
        span = self.span(tree)
        element = s.Call(span, s.Name(span, words[0]), [s.Name(span, words[2])])
        value = s.Literal(span, "0") if words[5:] == ["0", ";"] else self.child(declarator, "value")
        return s.Assign(span, "", element, value)

    def _has_stray(self, tree: Tree) -> bool:
        first, last = self.extent(tree)
        return bisect_left(self._stray, first) < bisect_left(self._stray, last + 1)

    def _part(self, tree: Tree, field: str) -> s.Node | None:
        found = tree.child_by_field_name(field)
        return None if found is None else self.statement(found)

    def _control(self, tree: Tree, kind: str) -> s.Node | None:
        if kind.partition("_")[0] not in ("if", "for", "while", "do", "switch"):
            return None
        span, field = self.span(tree), tree.child_by_field_name
        if any(item.is_error for item in tree.children):
            return self.unreadable(tree)
        clause = field("condition")
        setup, condition = self._part(tree, "initializer"), self._part(tree, "condition")
        if clause and clause.type == "condition_clause" and not clause.has_error:
            setup, condition = self._part(clause, "initializer"), self.child(clause, "value")
        body = self._part(tree, "consequence") or s.Block(span, [])
        control: s.Node
        if kind == "if_statement" and condition:
            control = s.If(span, condition, body, self._part(tree, "alternative"))
        elif kind == "switch_statement" and condition:
            control = s.Switch(span, condition, self._cases(field("body")))
        elif kind == "for_range_loop":
            variable = self._variable(tree, field("declarator"))
            control = s.ForEach(
                span, variable, self.child(tree, "right"), self._part(tree, "body") or body
            )
        else:
            step, body = self._part(tree, "update"), self._part(tree, "body") or body
            control = s.Loop(span, condition, step, body, tests_first=kind != "do_statement")
        return s.Block(span, [setup, control]) if setup else control

    def _cases(self, body: Tree | None) -> list[tuple[s.Node | None, list[s.Node]]]:
        cases = []
        for case in body.named_children if body else []:
            label = self.optional(case, "value")
            statements = case.named_children[1 if label else 0 :]
            cases.append((label, [self.statement(item) for item in statements]))
        return cases


def _function_declarator(tree: Tree | None) -> Tree | None:
    while tree and tree.type in ("pointer_declarator", "reference_declarator"):
        tree = tree.named_children[-1] if tree.named_child_count else None
    is_function = tree and tree.type == "function_declarator" and not _is_function_pointer(tree)
    return tree if is_function else None


def _is_function_pointer(declarator: Tree) -> bool:
    inner = declarator.child_by_field_name("declarator")
    if inner is None or inner.type != "parenthesized_declarator" or not inner.named_child_count:
        return False
    return inner.named_children[-1].type.startswith(("pointer", "reference"))


def _may_declare(statement: s.Node) -> bool:
    if isinstance(statement, s.Block):
        return not statement.scoped and any(map(_may_declare, statement.statements))
    return not isinstance(statement, s.Call | s.Assign | s.If | s.Loop | s.Jump)
