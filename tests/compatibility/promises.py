"""What a release promises, and the ways in which a later one may break that."""

import typer

from app.cli.main import build

_PLACEHOLDERS = {bool: "<boolean>", int: "<number>", float: "<number>", str: "<string>"}
_ANYTHING = "<anything>"
_FLOORS = ("minimum", "exclusiveMinimum", "minItems", "minLength", "minProperties")
_CEILINGS = ("maximum", "exclusiveMaximum", "maxItems", "maxLength", "maxProperties")


def ask(client, request):
    method = "POST" if "body" in request else "GET"
    return client.request(method, request["path"], json=request.get("body"))


def command_line():
    """Each command's flags."""
    commands = typer.main.get_command(build()).commands
    return {name: sorted(_flags(command)) for name, command in commands.items()}


def _flags(command):
    spellings = (flag for each in command.params for flag in (*each.opts, *each.secondary_opts))
    return [flag for flag in spellings if flag.startswith("-")]


def outline(value, exact, skip, path=""):
    """A reply, with a placeholder for each value that is not at or under a path in `exact`."""
    if path in exact:
        return value
    if value is None or path.rpartition(".")[2] in skip:
        return _ANYTHING
    if isinstance(value, dict):
        return {k: outline(v, exact, skip, f"{path}.{k}".lstrip(".")) for k, v in value.items()}
    if not isinstance(value, list):
        return _PLACEHOLDERS[type(value)]
    items = [outline(item, exact, skip, path) for item in value]
    if any(each.startswith(f"{path}.") for each in exact):
        return items
    return {"<each>": items[0] if items else _ANYTHING}


def reply_breaks(old, new, path=""):
    """Where `new` does not fit the outline `old`. It may have more keys."""
    if old == _ANYTHING:
        return
    if isinstance(old, dict) and "<each>" in old and isinstance(new, list):
        for item in new[:1]:
            yield from reply_breaks(old["<each>"], item, f"{path}.0")
    elif isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key in new:
                yield from reply_breaks(old[key], new[key], f"{path}.{key}")
            else:
                yield f"{path}.{key} is gone"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from reply_breaks(*pair, f"{path}.{index}")
    elif old not in (new, _PLACEHOLDERS.get(type(new), new)):
        yield f"{path} was {old!r:.80}, and is {new!r:.80}"


def openapi_breaks(old, new):
    """Every old request must still be valid, and every reply must still have what it had."""
    old, new = (_inlined(each["paths"], each["components"]["schemas"]) for each in (old, new))
    for path, methods in old.items():
        for method, before in methods.items():
            if not (after := new.get(path, {}).get(method)):
                yield f"{method} {path} is gone"
                continue
            if "requestBody" in before:
                bodies = (_schema(each["requestBody"]) for each in (before, after))
                yield from _schema_breaks(*bodies, f"{path} request", is_request=True)
            for status, reply in before["responses"].items():
                replies = _schema(reply), _schema(after["responses"].get(status, {}))
                yield from _schema_breaks(*replies, f"{path} {status}", is_request=False)


def _schema(body):
    return body.get("content", {}).get("application/json", {}).get("schema", {})


def _inlined(node, schemas):
    if isinstance(node, list):
        return [_inlined(each, schemas) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _inlined(schemas[node["$ref"].rpartition("/")[2]], schemas)
    return {key: _inlined(value, schemas) for key, value in node.items()}


def _members(schema):
    choices = schema.get("anyOf") or schema.get("oneOf")
    return [each for choice in choices for each in _members(choice)] if choices else [schema]


def _schema_breaks(old, new, path, is_request):
    """A request may gain forms, and a reply may lose them, but not the other way round."""
    olds, news = _members(old), _members(new)
    for one in olds if is_request else news:
        pairs = [(one, each) for each in news] if is_request else [(each, one) for each in olds]
        yield from min((list(_form_breaks(*pair, path, is_request)) for pair in pairs), key=len)


def _form_breaks(old, new, path, is_request):
    if old.get("type") != new.get("type"):
        yield f"{path} was of type {old.get('type')}, and is {new.get('type')}"
        return
    required = [set(each.get("required", ())) for each in (old, new)]
    for key in sorted(required[1] - required[0] if is_request else required[0] - required[1]):
        yield f"{path}.{key} is {'now' if is_request else 'no longer'} required"
    for key, before in old.get("properties", {}).items():
        if key in new.get("properties", {}):
            yield from _schema_breaks(before, new["properties"][key], f"{path}.{key}", is_request)
        else:
            yield f"{path}.{key} is gone"
    for key in ("items", "additionalProperties"):
        if isinstance(old.get(key), dict):
            yield from _schema_breaks(old[key], new.get(key) or {}, f"{path}.*", is_request)
    if is_request:
        yield from (f"{path} has a tighter {key}" for key in _tightened(old, new))


def _tightened(old, new):
    yield from (key for key in _FLOORS if new.get(key, -1e99) > old.get(key, -1e99))
    yield from (key for key in _CEILINGS if new.get(key, 1e99) < old.get(key, 1e99))
    before, after = (
        [each["const"]] if "const" in each else each.get("enum") for each in (old, new)
    )
    if after and not (before and set(before) <= set(after)):
        yield "list of values"
    if new.get("default") != old.get("default", new.get("default")):
        yield "or other default"
