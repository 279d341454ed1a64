"""The names that users write in programs and settings, and how a release may break them."""

import inspect

import typer
from pydantic import BaseModel

import cost_model
import tilewright
from app import client
from app.cli.main import build
from cost_model.chips import all_chips
from tilewright.linter.rule_names import all_rule_names

_BY_POSITION = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def public_names():
    found = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in (tilewright, cost_model, client)
        for name in module.__all__
    }
    methods = vars(client.Client).items()
    found |= {f"Client.{name}": it for name, it in methods if name == "__init__" or name[0] != "_"}
    classes = {name: it for name, it in found.items() if inspect.isclass(it)}
    commands = typer.main.get_command(build()).commands.values()
    return {
        "functions": {name: parameters(it) for name, it in found.items() if name not in classes},
        "classes": {name: _members(it) for name, it in classes.items()},
        "words": {
            "rules": sorted(all_rule_names()),
            "chips": sorted(chip.name for chip in all_chips()),
            "variables": sorted({it.envvar for each in commands for it in each.params} - {None}),
        },
    }


def parameters(function):
    """Each has its kind and whether it is required. A default may change."""
    return {
        name: [it.kind.name, it.default is it.empty and not it.kind.name.startswith("VAR")]
        for name, it in inspect.signature(function).parameters.items()
    }


def _members(kind):
    """The keys of a reply at every depth, or what catches an error."""
    if issubclass(kind, BaseException):
        return sorted(each.__name__ for each in kind.__mro__ if not each.__name__.startswith("_"))
    if kind is tilewright.Chip:
        return [name for name in ("name", "title") if name in kind.model_fields]
    if not issubclass(kind, BaseModel):
        return []
    schema = kind.model_json_schema(mode="serialization")
    return sorted(set(_keys(schema, schema.get("$defs", {}))))


def _keys(schema, definitions, path=""):
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for key, inner in schema.get("properties", {}).items():
        yield path + key
        yield from _keys(inner, definitions, f"{path}{key}.")
    inners = [schema.get("items"), schema.get("additionalProperties")]
    for inner in (*inners, *schema.get("anyOf", ()), *schema.get("oneOf", ())):
        if isinstance(inner, dict):
            yield from _keys(inner, definitions, path)


def name_breaks(old, new):
    for group, named in old.items():
        for name, before in named.items():
            if (after := new[group].get(name)) is None:
                yield f"{name} is gone"
                continue
            yield from (f"{name}: {each} is gone" for each in before if each not in after)
            if group == "functions":
                yield from (f"{name}: {each}" for each in _call_breaks(before, after))


def _call_breaks(old, new):
    before, after = ([name for name in it if it[name][0] in _BY_POSITION] for it in (old, new))
    if after[: len(before)] != before:
        yield "the order of the arguments has changed"
    for name, (_, is_required) in new.items():
        if is_required and not (name in old and old[name][1]):
            yield f"{name} is now required"
