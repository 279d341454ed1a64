"""`tilewright rule`"""

from __future__ import annotations

import json
import sys
from typing import Annotated

import typer

from app.cli.errors import UsageError
from app.cli.options import Format, FormatOption


def rule(
    name: Annotated[
        str | None, typer.Argument(help="The rule to explain. Leave it out to list every rule.")
    ] = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Explain a lint rule, or list them all."""
    from tilewright.linter import RULES, rule_name

    try:
        wanted = name and rule_name(name)
    except ValueError as error:
        raise UsageError(str(error)) from None
    texts = [
        {"name": found.name, "severity": found.severity, "doc": found.doc}
        for found in RULES
        if not wanted or found.name == wanted
    ]
    if output is Format.JSON:
        print(json.dumps(texts[0] if wanted else {"rules": texts}, indent=2))
    elif wanted:
        _print_markdown("# {name} ({severity})\n\n{doc}".format(**texts[0]))
    else:
        for text in texts:
            print(f"{text['name']:<24} {text['severity']:<8} {text['doc'].splitlines()[0]}")


def _print_markdown(text: str) -> None:
    from rich.console import Console
    from rich.markdown import Markdown

    if sys.stdout.isatty():
        Console().print(Markdown(text))
    else:
        print(text.rstrip())
