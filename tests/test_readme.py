"""The commands of the README, the quick start and the page on copies print what those pages show.

The Chinese pages hold the same commands and figures, and every link of the manual leads somewhere.
"""

import re
import shlex
from pathlib import Path

import pytest
import typer

from app.cli.main import build
from tests.marks import require, slow

ROOT = Path(__file__).parents[1]
TRANSLATED = ["README.md", "docs/quick-start.md"]
WITH_OUTPUT = [*TRANSLATED, "docs/copies.md"]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"```.*?```", re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")
# These need the reader's own files, or do not end.
NOT_RUN = re.compile(r"my_op|kernel_details\.csv|^serve")


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose_of(page):
    return BLOCK.sub("", text_of(page))


def commands():
    """Each command once, with all the lines that are shown for it."""
    found = {}
    for text in map(text_of, WITH_OUTPUT):
        for command in re.findall(r"^tilewright (.*)$", text, re.MULTILINE):
            found.setdefault(command, set())
        for command, shown in re.findall(r"```console\n\$ tilewright (.*)\n([^`]*)```", text):
            found.setdefault(command, set()).update(shown.splitlines())
    return found


COMMANDS = commands()
RUN = [
    slow(each) if each.startswith("optimize") else each
    for each in COMMANDS
    if not NOT_RUN.search(each)
]


@pytest.mark.parametrize("command", RUN)
def test_a_command(cli, monkeypatch, tmp_path, command):
    if "--run-host" in command:
        require("g++")
    monkeypatch.chdir(tmp_path if "--out" in command else ROOT)
    monkeypatch.setenv("COLUMNS", "100")
    status, printed, _ = cli(*shlex.split(command))
    assert status == 0
    assert COMMANDS[command] <= {line.rstrip() for line in printed.splitlines()}


@pytest.mark.parametrize("command", [each for each in COMMANDS if NOT_RUN.search(each)])
def test_a_command_that_is_not_run_has_its_flags(command):
    name, *arguments = shlex.split(command)
    options = typer.main.get_command(build()).commands[name].params
    flags = {argument for argument in arguments if argument.startswith("-")}
    assert flags <= {flag for option in options for flag in option.opts}


@pytest.mark.parametrize("english", TRANSLATED)
def test_the_chinese_page_has_the_same_commands_and_figures(english):
    def blocks(page):
        return [re.sub(r" +# .*", "", block) for block in BLOCK.findall(text_of(page))]

    def figures(page):
        return sorted(re.findall(r"\d+(?:[.,]\d+)*%?", LINK.sub("", prose_of(page))))

    chinese = english.replace(".md", ".zh-CN.md")
    assert blocks(chinese) == blocks(english)
    assert figures(chinese) == figures(english)
    assert "model-translated" in text_of(chinese)


def anchors_of(page):
    """Those of the accuracy page come from its templates, because only a full fit rewrites it."""
    templates = ROOT.glob(f"cost_model/calibration/**/{page.name}.jinja")
    text = "\n".join(map(prose_of, templates)) or prose_of(page)
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for path, anchor in LINK.findall(re.sub(r"`[^`]*`", "", prose_of(page))):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_the_index_links_every_page():
    linked = {path for path, _ in LINK.findall(text_of("docs/README.md"))}
    assert {page.name for page in ROOT.glob("docs/*.md")} - linked == {"README.md"}
