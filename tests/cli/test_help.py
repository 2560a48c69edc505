import click
import pytest

from fragwi.cli.main import cli


def commands_under(group, words=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield (*words, name), command
        if isinstance(command, click.Group):
            yield from commands_under(command, (*words, name))


COMMANDS = dict(commands_under(cli))


@pytest.mark.parametrize("words", [(), *COMMANDS], ids=" ".join)
def test_no_summary_is_cut_short(run_fragwi, words):
    lines = run_fragwi(*words, "--help").stdout.partition("Commands:")[2].splitlines()
    assert bool(lines) == isinstance(COMMANDS.get(words, cli), click.Group)
    assert [line for line in lines if line.endswith("...")] == []


def test_the_settings_of_the_method_come_after_those_of_the_case(run_fragwi):
    case, method = run_fragwi("identify", "--help").stdout.split("Method (seldom needed):")
    assert ("--known" in case, "--tau" in case, "--tau" in method) == (True, False, True)


def test_swapped_arguments_of_enroll_are_named(run_fragwi, case, tmp_path):
    ran = run_fragwi("enroll", case.known, tmp_path / "new.fragwi")
    assert ran.exit_code == 1
    assert "is a folder, not a gallery file; 'fragwi enroll NEW.fragwi PAGES'" in ran.stderr


@pytest.mark.parametrize("command", ["search", "cluster"])
def test_writers_come_from_file_names_as_elsewhere(run_fragwi, case, command):
    pages = (case.questioned, "--in", case.known) if command == "search" else (case.known,)
    ran = run_fragwi(command, *pages, "--writer-pattern", r"page-(\d)", "--format", "csv")
    rows = [line.split(",") for line in ran.stdout.splitlines()]
    assert {row[rows[0].index("writer")] for row in rows[1:]} == {"1", "2"}
