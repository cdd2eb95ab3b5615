"""The manual's examples run, and its links resolve."""

import json
import re
import runpy
import shlex
import tomllib

import pytest
from support.builders import PROJECT_ROOT
from typer.testing import CliRunner

import fleetsim
from fleetsim.campaign.orders import parse_orders
from fleetsim.cli.app import app

PAGES = [PROJECT_ROOT / "README.md", *sorted((PROJECT_ROOT / "docs").glob("*.md"))]


def find_examples(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [pytest.param(code, id=page.stem) for page in PAGES for code in pattern.findall(page.read_text("utf-8"))]


def find_tutorial_examples(language):
    return [example.values[0] for example in find_examples(language) if example.id == "tutorial"]


@pytest.mark.parametrize("code", find_examples("toml"))
def test_a_file_in_the_manual_has_no_errors_or_warnings(code, working_directory):
    if "turn" in (document := tomllib.loads(code)):
        assert parse_orders(document)[1] == []
        return
    (working_directory / "example.toml").write_text(code, "utf-8")
    check = json.loads(CliRunner().invoke(app, ["check", "example.toml", "--json"]).stdout)["files"][0]
    assert check["errors"] == check["warnings"] == []


@pytest.mark.parametrize("code", find_examples("python"))
def test_a_program_in_the_manual_simulates_its_battle(code, working_directory):
    namespace = {}
    exec(code, namespace)
    assert namespace["result"].winner is not None


def run_command(line):
    result = CliRunner().invoke(app, shlex.split(line, comments=True)[1:])
    assert result.exit_code == 0, line
    return result.output


@pytest.mark.parametrize(
    "code",
    [
        example
        for example in find_examples("sh")
        if example.values[0].startswith("fleetsim") and example.id != "tutorial"
    ],
)
def test_the_commands_in_the_manual_succeed(code, working_directory):
    for line in filter(None, code.splitlines()):
        run_command(line)


def test_the_tutorial_prints_what_its_comments_say(working_directory):
    [fleet] = find_tutorial_examples("toml")
    (working_directory / "pack.toml").write_text(fleet)
    for line in "".join(find_tutorial_examples("sh")).splitlines():
        assert line.partition("# ")[2] in run_command(line)
    assert fleetsim.odds("pack-tuned.toml", "vanguard", battles=200).win_rate > 0.8


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], anchor


def test_the_readmes_gif_is_small():
    assert (PROJECT_ROOT / "docs" / "battle.gif").stat().st_size < 3_000_000


def test_the_reference_is_up_to_date():
    script = runpy.run_path(PROJECT_ROOT / "docs" / "make_reference.py")
    assert script["PAGE_PATH"].read_text("utf-8") == script["render_page"]()
