"""The JSON Schema of a tiling file, for editors. Running this module prints it."""

from __future__ import annotations

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from tilewright.linter.tiling_files.entries import Entry, Header
from tilewright.linter.tiling_files.ranges import SIZE_KEYS
from tilewright.linter.tilings.cases import Parts

Schema = dict[str, Any]

_NAME = {"type": "string", "pattern": "^[A-Za-z_][A-Za-z0-9_]*$", "description": "From `values`."}
_RANGE = {
    "type": "string",
    "pattern": r"\.\.",
    "description": "A range, such as 1..4096 or 64..4096:64.",
}


class _Untitled(GenerateJsonSchema):
    """Leave out titles, because a title that only repeats the key is not useful in an editor's
    hover.
    """

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def tiling_schema() -> str:
    _, schema = models_json_schema(
        [(model, "validation") for model in (Header, Entry, Parts)], schema_generator=_Untitled
    )
    definitions: dict[str, Schema] = schema["$defs"]
    header, entry, parts = (definitions.pop(name) for name in ("Header", "Entry", "Parts"))
    for definition in definitions.values():
        _allow_variation(definition["properties"])
    entry["properties"] |= parts["properties"]
    entry["properties"]["tiling"] = {"anyOf": entry["properties"]["tiling"]["oneOf"]}
    entry["properties"]["workload"].pop("discriminator")
    header["properties"]["entries"] = {"type": "array", "items": {"$ref": "#/$defs/Entry"}}
    document = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Tilewright tiling file, version 1",
        "type": "object",
        "properties": entry["properties"] | header["properties"],
        "additionalProperties": False,
        "oneOf": [{"required": ["workload", "tiling"]}, {"required": ["entries"]}],
        "$defs": {"Entry": entry, **definitions},
    }
    return json.dumps(document, indent=1) + "\n"


def _allow_variation(properties: Schema) -> None:
    """Any integer may be a name. A workload's sizes may also be lists and ranges."""
    for key, schema in properties.items():
        is_size = "op" in properties and key in ("shape", "shapes", *SIZE_KEYS)
        properties[key] = _varying(schema, is_size)


def _varying(schema: Any, is_size: bool) -> Any:
    if isinstance(schema, list):
        return [_varying(item, is_size) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("type") != "integer":
        return {key: _varying(value, is_size) for key, value in schema.items()}
    listed = {"type": "array", "items": {"anyOf": [{"type": "integer"}, _RANGE]}}
    words = {key: schema[key] for key in ("description", "default") if key in schema}
    return {"anyOf": [schema, _NAME, *([_RANGE, listed] if is_size else [])], **words}


if __name__ == "__main__":
    print(tiling_schema(), end="")
