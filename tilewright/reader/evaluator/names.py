"""Name lookup, and the instantiation of classes, aliases, enums and constants."""

from __future__ import annotations

from tilewright.reader.evaluator import templates
from tilewright.reader.evaluator.arithmetic import binary, to_number
from tilewright.reader.evaluator.machine import Machine
from tilewright.reader.evaluator.objects import (
    INT,
    TYPES,
    UNKNOWN,
    Cell,
    Int,
    Items,
    Overloads,
    Pending,
    Scope,
    Symbol,
    Type,
    Unknown,
    Value,
)
from tilewright.reader.evaluator.program import CONSTRUCTOR, declare, entry_name
from tilewright.reader.front import syntax as s
from tilewright.reader.limits import MAX_CALL_DEPTH, LimitError

VENDOR_CLASSES = frozenset(
    {"GlobalTensor", "LocalTensor", "TQue", "TQueBind", "TBuf", "TSCM", "TPipe", "TBufPool"}
    | {"LocalMemAllocator", "TQueSync", "Matmul", "MatmulImpl"}
    | {"MatmulApiTiling", "MultiCoreMatmulTiling", "BatchMatmulTiling"}
)
FIXED_TYPES = {name: TYPES[name] for name in TYPES if name.startswith(("int", "uint", "bool"))}
"""These types are never redefined, so they are found without a search."""
_VENDOR_ENUMS = frozenset(
    {"TPosition", "QuePosition", "Hardware", "HardEvent", "PaddingMode", "DataCopyMVType"}
    | {"RoundMode", "SELMODE", "CMPMODE", "MaskMode", "CubeFormat", "ReduceType", "ReduceOrder"}
    | {"CacheLine", "DcciDst", "CacheMode", "TransposeType", "GatherMaskMode", "DataFormat"}
    | {"BlockMode", "DeqScale", "MemDsbT", "TopKMode", "LayoutMode", "QuantMode_t"}
    | {"CO2Layout", "MatmulConfigMode", "IterateOrder", "ScheduleType", "BatchMode"}
    | {"LoadDist", "StoreDist", "MaskDist", "MaskPattern", "PostLiteral", "DataCopyMode"}
)
_NOT_RESOLVED = object()


def find(m: Machine, name: s.Name, scope: Scope) -> Value | None:
    """What a name denotes: a Cell, Type, Scope, Overloads or constant. None if undeclared."""
    text = name.text
    if text in FIXED_TYPES:
        return FIXED_TYPES[text]
    if name.scope is not None or name.arguments is not None:
        return _search(m, name, scope)
    inner = scope
    while inner.homes is None and text not in inner.names:
        if inner.also or inner.owner or not inner.parent:
            break
        inner = inner.parent
    if inner.homes is None:
        local = inner.names.get(text)
        return local if type(local) is Cell else _search(m, name, scope)
    # A namespace or a class does not change once it is complete, so a name is resolved once there.
    meanings = m.program.meanings
    if (found := meanings.get((inner, text), _NOT_RESOLVED)) is _NOT_RESOLVED:
        found = _search(m, name, scope)
        if _can_be_cached(found):
            meanings[inner, text] = found
    return found


def _can_be_cached(found: Value) -> bool:
    """Whether the result of a lookup may be cached.

    A variable outside any object belongs to one run, and an unknown may become known later.
    """
    if type(found) is Cell:
        return found.is_const
    return found is None or type(found) in (s.Variable, Overloads, Int, Type, Scope)


def _search(m: Machine, name: s.Name, scope: Scope) -> Value | None:
    text = name.text
    if name.scope is None:
        home = _home(m, scope, text)
    else:
        if name.scope.text in _VENDOR_ENUMS:
            return Symbol(text)
        outer = find(m, name.scope, scope) if name.scope.text else m.program.root
        if isinstance(outer, Unknown):
            return Unknown(outer.causes)
        inside = outer.scope if isinstance(outer, Type) else outer
        home = _holder(m, inside, text, set()) if isinstance(inside, Scope) else None
        if home is None and isinstance(outer, Type):
            return UNKNOWN
        if outer is None and name.scope.arguments is not None:
            return UNKNOWN
    if home is None:
        return _built_in(m, name, scope)
    entry = home.names[text]
    if type(entry) is Type and name.arguments is not None:
        return _with_arguments(m, entry, name, scope)
    return _evaluate_pending(m, name, entry, home, scope) if isinstance(entry, Pending) else entry


def _with_arguments(m: Machine, instance: Type, name: s.Name, scope: Scope) -> Value | None:
    """Instantiate a template template parameter, whose value is some instance of the template."""
    given: list[s.Node] = [s.Literal(name.span, "", each) for each in arguments_of(m, name, scope)]
    home = instance.scope.parent if instance.scope else None
    return find(m, s.Name(name.span, instance.name, given), home or m.program.built_in)


def _home(m: Machine, scope: Scope | None, text: str) -> Scope | None:
    """The nearest scope, going outwards, that has the name."""
    while scope is not None and text not in scope.names:
        homes = scope.homes
        if homes is not None:
            if text not in homes:
                homes[text] = _holder(m, scope, text, set()) or _home(m, scope.parent, text)
            return homes[text]
        if scope.also and (used := _holder(m, scope, text, set())):
            return used
        scope = scope.parent
    return scope


def member(m: Machine, owner: Type, name: s.Name, scope: Scope) -> Value | None:
    home = _holder(m, owner.scope, name.text, set()) if owner.scope else None
    if home is None:
        return None
    entry = home.names[name.text]
    return _evaluate_pending(m, name, entry, home, scope) if isinstance(entry, Pending) else entry


def class_of(scope: Scope | None) -> Scope | None:
    while scope and not scope.owner:
        scope = scope.parent
    return scope


def is_virtual(owner: Scope, text: str) -> bool:
    entry = owner.names.get(text)
    if isinstance(entry, Overloads) and any(each.is_virtual for each, _ in entry.functions):
        return True
    return any(isinstance(base, Scope) and is_virtual(base, text) for base in owner.also)


def _holder(m: Machine, scope: Scope, text: str, seen: set[int]) -> Scope | None:
    """The scope that has `text`, among this one, its bases and the namespaces that it uses."""
    if text in scope.names:
        return scope
    seen.add(id(scope))
    if any(isinstance(used, s.Using) for used in scope.also):
        _resolve_usings(m, scope)
    for used in scope.also:
        if not isinstance(used, Scope) or id(used) in seen:
            continue
        if found := _holder(m, used, text, seen):
            return found
    return None


def _resolve_usings(m: Machine, scope: Scope) -> None:
    usings = [used for used in scope.also if isinstance(used, s.Using)]
    scope.also = tuple(used for used in scope.also if isinstance(used, Scope))
    for using in usings:
        if not using.is_namespace:
            if scope.owner is None:
                alias = s.Alias(using.span, using.target.text, using.target)
                scope.also += (Scope(scope, {alias.name: Pending([alias])}),)
        elif isinstance(target := find(m, using.target, scope), Scope) and target not in scope.also:
            scope.also += (target,)


def _built_in(m: Machine, name: s.Name, scope: Scope) -> Value | None:
    text, built_in = name.text, m.program.built_in
    if text in TYPES:
        return TYPES[text]
    if text in VENDOR_CLASSES:
        return Type(text, "vendor", arguments=arguments_of(m, name, scope))
    entry = built_in.names.get(text)
    return (
        _evaluate_pending(m, name, entry, built_in, scope) if isinstance(entry, Pending) else entry
    )


def arguments_of(m: Machine, name: s.Name, scope: Scope) -> list[Value]:
    values: list[Value] = []
    for argument in name.arguments or []:
        value = m.evaluate(argument, scope)
        values += value.values if isinstance(value, Items) else [value]
    return values


def _evaluate_pending(m: Machine, name: s.Name, entry: Pending, home: Scope, user: Scope) -> Value:
    """Evaluate a declaration on first use. A template is evaluated once per argument list."""
    first = entry.declarations[0]
    if isinstance(first, s.Variable) and home.owner and not first.is_static:
        return first
    if isinstance(first, s.Class) and first.template is not None and name.arguments is None:
        inner: Scope | None = user
        while inner and not (inner.owner and inner.owner.name == first.name):
            inner = inner.parent
        if inner:
            return inner.owner  # Inside a template, its bare name means this instance.
    if isinstance(first, s.Variable) and not first.is_const:
        if first not in m.registers:
            cell = m.registers[first] = Cell(
                first.name, m.evaluate(first.type or first, home), UNKNOWN
            )
            if first.value and isinstance(cell.type, Type) and cell.type.kind in ("int", "float"):
                cell.value = to_number(m.evaluate(first.value, home), cell.type)
        return m.registers[first]
    if isinstance(first, s.Alias) and first.template and name.arguments is None:
        unapplied = Type(first.name, "class", scope=Scope(home))  # It is passed as an argument.
        return m.program.cache.setdefault((first, home), unapplied)
    target = first.target if isinstance(first, s.Alias) and not first.template else None
    if isinstance(target, s.Name) and name.arguments is not None:  # After `using ns::Template;`.
        m.spend(10)
        given = [s.Literal(name.span, "", value) for value in arguments_of(m, name, user)]
        return find(m, s.Name(target.span, target.text, list(given), target.scope), home)
    arguments = arguments_of(m, name, user) if getattr(first, "template", None) is not None else []
    key = (first, home, name.text, templates.key_of(arguments) if arguments else ())
    if key not in m.program.cache:
        m.program.cache[key] = UNKNOWN  # A declaration that depends on itself stays unknown.
        # The result serves all cores, so it must not depend on which one asked first.
        core, m.core = m.core, m.core._replace(number=None)
        m.depth += 1
        try:
            if m.depth > MAX_CALL_DEPTH * 2:
                raise LimitError(f"declarations depend on one another more than {m.depth - 1} deep")
            m.program.cache[key] = _instantiate(m, name.text, entry, home, arguments, key)
        finally:
            m.core, m.depth = core, m.depth - 1
    return m.program.cache[key]


def _instantiate(
    m: Machine, text: str, entry: Pending, home: Scope, arguments: list[Value], key: object
) -> Value:
    first = entry.declarations[0]
    if isinstance(first, s.Enum):
        enum = m.program.cache.get((first, home)) or _enum(m, first, home)
        return enum if text == first.name or not enum.scope else enum.scope.names[text]
    if isinstance(first, s.Class):
        return _class(
            m, [c for c in entry.declarations if isinstance(c, s.Class)], home, arguments, key
        )
    assert isinstance(first, s.Alias | s.Variable)
    scope = Scope(home)
    templates.bind(m, first.template or [], arguments, scope)
    if isinstance(first, s.Alias):
        target = first.target
        if isinstance(target, s.Name) and (target.scope or not target.text.isupper()):
            # It may be a namespace or a function of the vendor's API.
            return find(m, target, scope)
        return m.evaluate(target, scope)
    for version in entry.declarations[1:]:
        if isinstance(version, s.Variable) and version.pattern is not None:
            trial = Scope(home)
            fit = templates.match(m, version.template or [], version.pattern, arguments, trial)
            if isinstance(fit, Unknown):
                return fit
            if fit is not None:
                first, scope = version, trial
    m.execute(first, scope)
    return scope.names[first.name]


def _enum(m: Machine, enum: s.Enum, home: Scope) -> Type:
    scope = Scope(home)
    m.program.cache[enum, home] = made = Type(enum.name, "int", 32, True, scope=scope)
    scope.names.update(dict.fromkeys((name for name, _ in enum.members), UNKNOWN))
    value: Value = Int(-1, INT)
    for name, given in enum.members:
        value = m.evaluate(given, scope) if given else binary("+", value, Int(1, INT))
        scope.names[name] = value if isinstance(value, Int) else to_number(value, made)
    return made


def _class(
    m: Machine, versions: list[s.Class], home: Scope, arguments: list[Value], key: object
) -> Value:
    scope = Scope(home)
    chosen, best = None, -1
    for primary in (each for each in versions if each.pattern is None):
        trial = Scope(home)  # An earlier declaration may hold the defaults.
        arguments = templates.bind(m, primary.template or [], arguments, trial)
        if primary.has_body and not chosen:
            chosen, scope = primary, trial
    for version in versions:
        if version.pattern is not None and _has_length(version.pattern, len(arguments), versions):
            trial = Scope(home)
            score = templates.match(m, version.template or [], version.pattern, arguments, trial)
            if isinstance(score, Unknown):
                return score
            if score is not None and score > best:
                chosen, best, scope = version, score, trial
    return define_class(m, chosen, scope, arguments, key) if chosen else UNKNOWN


def _has_length(pattern: list[s.Node], count: int, versions: list[s.Class]) -> bool:
    """Whether a specialization's pattern fits `count` arguments.

    A template with a pack may be specialized for any number of arguments.
    """
    primaries = (each.template or [] for each in versions if each.pattern is None)
    if not any(parameter.is_pack for parameters in primaries for parameter in parameters):
        return True
    has_pack = any(isinstance(part, s.Unary) and part.operator == "..." for part in pattern)
    return count >= len(pattern) - 1 if has_pack else count == len(pattern)


def define_class(
    m: Machine, source: s.Class, scope: Scope, arguments: list[Value], key: object
) -> Type:
    """Fill `scope`, which holds the template's parameters, with the members of the class."""
    scope.owner = made = Type(source.name, "class", arguments=arguments, scope=scope)
    m.program.cache[key] = made
    m.program.cache[scope] = source
    m.spend(len(source.members) // 4)
    for item in source.members:
        declare(scope, item)
    _attach(m, made, scope, source)
    for base in source.bases:
        found = m.evaluate(base, scope)
        if isinstance(found, Type) and found.scope and found is not made:
            scope.also += (found.scope,)
            scope.has_unknown_base |= found.scope.has_unknown_base
        else:
            scope.has_unknown_base = True
    for using in (item for item in source.members if isinstance(item, s.Using)):
        _inherit(m, using.target, scope)
    if scope.parent and scope.parent.homes is not None:
        scope.homes = {}
    return made


def _inherit(m: Machine, name: s.Name, scope: Scope) -> None:
    """`using Base::f;` adds the base's overloads, and `using Base::Base;` its constructors."""
    base = find(m, name.scope, scope) if name.scope else None
    text = CONSTRUCTOR if name.scope and name.text == name.scope.text else name.text
    if not isinstance(base, Type) or not base.scope:
        return
    inherited, own = base.scope.names.get(text), scope.names.get(text, Overloads([]))
    if isinstance(inherited, Overloads) and isinstance(own, Overloads):
        taken = {len(function.parameters) for function, _ in own.functions}
        others = [each for each in inherited.functions if len(each[0].parameters) not in taken]
        scope.names[text] = Overloads(own.functions + others)


def _attach(m: Machine, owner: Type, scope: Scope, source: s.Class) -> None:
    """Add the methods defined outside a class, where template parameters may have other names.

    A specialization does not get the methods of the primary template. A specialized method
    replaces the general one.
    """
    least = templates.match(
        m, source.template or [], source.pattern or [], owner.arguments, Scope(scope)
    )
    found = []
    for function, home in m.program.defined_outside.get(source.name, []):
        own, qualifier = Scope(scope), function.name.scope
        pattern = (qualifier and qualifier.arguments) or []
        if _encloses(home, scope, source):
            score = templates.match(m, function.class_template or [], pattern, owner.arguments, own)
            if isinstance(score, int) and not (isinstance(least, int) and score < least):
                found.append(
                    ((entry_name(function, scope), len(function.parameters)), score, function, own)
                )
    best = {key: score for key, score, _, _ in sorted(found, key=lambda each: each[1])}
    for key, score, function, own in found:
        if score == best[key] and isinstance(entry := scope.names.get(key[0]), Overloads):
            if score > (least if isinstance(least, int) else 0):
                entry.functions[:] = [
                    (other, home)
                    for other, home in entry.functions
                    if home is not scope or not other.read_body or len(other.parameters) != key[1]
                ]
            entry.functions.append((function, own))


def _encloses(home: Scope, scope: Scope, source: s.Class) -> bool:
    """Whether a definition belongs to this class, and not to one of the same name in
    another namespace.
    """
    if source.name in home.names:
        return scope.parent is home
    return True
