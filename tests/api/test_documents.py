"""The OpenAPI document, the pages on limits, settings and names, and the Dockerfile are current."""

import importlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import cost_model
import tilewright
from app import client
from app.cli.main import build

ROOT = Path(__file__).parents[2]


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_openapi_document_is_current(api):
    is_current = json.loads(page("openapi/openapi.json")) == api.get("/openapi.json").json()
    assert is_current, "run `python -m app.api.openapi`"


def test_every_example_in_it_is_answered(api):
    document = api.get("/openapi.json").json()
    for path, methods in document["paths"].items():
        if "post" in methods:
            body = methods["post"]["requestBody"]["content"]["application/json"]["schema"]
            schema = document["components"]["schemas"][body["$ref"].rpartition("/")[2]]
            fields = schema["properties"].items()
            from_fields = {
                key: field["examples"][0] for key, field in fields if "examples" in field
            }
            for example in schema.get("examples", [from_fields]):
                assert api.post(path, json=example).status_code == 200, path


def test_the_page_of_limits_is_current():
    stated = set()
    for figure, unit, module, name in re.findall(
        r"\| ([\d,]+)( MiB)? \|.*`([\w.]+)\.(\w+)` \|", page("docs/limits.md")
    ):
        value = int(figure.replace(",", "")) * (2**20 if unit and "MIB" not in name else 1)
        assert getattr(importlib.import_module(module), name) == value, name
        stated.add((module, name))
    for module in ("tilewright.limits", "cost_model.limits"):
        names = filter(str.isupper, vars(importlib.import_module(module)))
        assert {(module, name) for name in names} <= stated


def test_the_page_of_the_service_has_every_route_and_setting(api):
    text = page("docs/service.md")
    for path in api.get("/openapi.json").json()["paths"]:
        assert f" {path}`" in text
    for option in typer.main.get_command(build()).commands["serve"].params:
        assert f"| `{option.opts[0]}` | `{option.envvar}` |" in text


def test_the_public_names_are_those_on_their_page():
    stated = set(
        re.findall(
            r"(?:^\||`,) `((?:tilewright|cost_model|app|Client)\.[\w.]+)",
            page("docs/python.md").partition("## Stored formats")[0],
            re.MULTILINE,
        )
    )
    public = {
        f"{module.__name__}.{name}"
        for module in (tilewright, cost_model, client)
        for name in module.__all__
    }
    public |= {f"Client.{name}" for name in vars(client.Client) if not name.startswith("_")}
    assert stated == public


@pytest.mark.parametrize("is_up", [True, False])
def test_the_images_health_check_tells_up_from_down(server, is_up):
    _, *arguments = json.loads(re.search(r"^ +CMD (.*)", page("Dockerfile"), re.MULTILINE)[1])
    port = {"TILEWRIGHT_PORT": server.url.rpartition(":")[2] if is_up else "0"}
    done = subprocess.run([sys.executable, *arguments], env=os.environ | port, capture_output=True)
    assert done.returncode == (0 if is_up else 1)
