"""Writes the man page and the shell completions from entdef's own help, so that none goes stale.

usage: manual.py ENTDEF MAN BASH ZSH FISH
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Option:
    forms: list[str]  # such as -o and --output
    value: str  # its name in the help, or "" for a flag
    help: str
    choices: list[str]


@dataclass
class Command:
    name: str
    summary: str
    usage: str
    details: list[str]  # paragraphs
    options: list[Option]


def ask(*words: str) -> str:
    return subprocess.check_output([sys.argv[1], *words], encoding="utf-8")


def read_option(line: str, usage: str) -> Option:
    found = re.fullmatch(r" +(?:(-\w), )?(--[\w-]+)(?: ([A-Z][\w.]*))? +(.*)", line)
    if not found:
        sys.exit(f"manual.py: cannot read this option: {line}")
    letter, name, value, text = found.groups()
    choices = re.search(rf"{name} ([a-z|]+)\]", usage)
    return Option([letter, name] if letter else [name], value or "", text,
                  choices[1].split("|") if choices else [])


def read_command(name: str) -> Command:
    title, usage, *details, options = ask(name, "--help").rstrip().split("\n\n")
    return Command(name, title.split(": ", 1)[1], usage.split(name, 1)[1].strip(), details,
                   [read_option(line, usage) for line in options.splitlines()[1:]])


def roff(text: str) -> str:
    text = text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq")
    return re.sub(r"^\.", r"\\&.", text, flags=re.MULTILINE)


def man_section(command: Command) -> list[str]:
    lines = [f".SS {command.name}", f"\\fBentdef {command.name}\\fR {roff(command.usage)}", ".PP",
             roff(command.summary[0].upper() + command.summary[1:] + ".")]
    for paragraph in command.details:
        is_table = paragraph.startswith(" ")
        lines += [".PP", ".nf", roff(paragraph), ".fi"] if is_table else [".PP", roff(paragraph)]
    for option in command.options:
        if "--help" not in option.forms:
            forms = ", ".join(f"\\fB{roff(form)}\\fR" for form in option.forms)
            lines += [".TP", forms + (f" \\fI{option.value}\\fR" if option.value else ""),
                      roff(option.help)]
    return lines


def man_page(commands: list[Command]) -> list[str]:
    purpose, usage, _, statuses = ask("--help").rstrip().split("\n\n")
    synopsis = [line.removeprefix("usage:").strip() for line in usage.splitlines()]
    return [
        f'.TH ENTDEF 1 "" "{ask("--version").strip()}"', ".ad l", ".nh",
        ".SH NAME", "entdef \\- " + roff(purpose.removeprefix("entdef ").rstrip(".")),
        ".SH SYNOPSIS", ".nf", *map(roff, synopsis), ".fi",
        ".SH DESCRIPTION",
        "A schema declares each property of a game server's entities once: its type, its default,",
        "who may see it, from how far, and whether it is saved.",
        roff("Options go anywhere after the command, and -- ends them."),
        ".SH COMMANDS", *(line for command in commands for line in man_section(command)),
        ".SH EXIT STATUS", roff(statuses.split(": ", 1)[1]),
        ".SH ENVIRONMENT", ".TP", ".B NO_COLOR", "Diagnostics have no colour when it is set.",
    ]


def kind_of(option: Option) -> str:
    if option.choices:
        return "choice"
    return "file" if option.value.startswith("FILE") else "dir" if option.value == "DIR" else "text"


def bash(commands: list[Command]) -> list[str]:
    names = " ".join(command.name for command in commands)
    lines = ["# bash completion for entdef. Where it offers nothing, bash offers files.",
             "_entdef() {",
             "    local word=$2 before=$3 words=",
             '    [[ $word == = ]] && word=',
             '    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}',
             '    case ${COMP_WORDS[1]}:$COMP_CWORD:$before:$word in',
             f"    *:1:* | help:2:*) words='{names} --help --version' ;;"]
    for command in commands:
        for option in (option for option in command.options if option.value):
            patterns = " | ".join(f"{command.name}:*:{form}:*" for form in option.forms)
            action = {"choice": f"words='{' '.join(option.choices)}'", "file": ":",
                      "dir": "compopt +o default -o dirnames", "text": "compopt +o default"}
            lines.append(f"    {patterns}) {action[kind_of(option)]} ;;")
        forms = " ".join(form for option in command.options for form in option.forms)
        lines.append(f"    {command.name}:*:-*) words='{forms}' ;;")
    return lines + ["    esac", '    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")', "}",
                    "complete -o default -F _entdef entdef"]


def zsh_quote(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def zsh_specs(option: Option) -> list[str]:
    text = re.sub(r"[][\\]", r"\\\g<0>", option.help)
    action = {"choice": f"({' '.join(option.choices)})", "file": "_files", "dir": "_files -/",
              "text": " "}[kind_of(option)]
    if not option.value:
        return [f"{form}[{text}]" for form in option.forms]
    return [f"*{form}{'=' if form[1] == '-' else '+'}[{text}]:{option.value}:{action}"
            for form in option.forms]


def zsh(commands: list[Command]) -> list[str]:
    names = " ".join(zsh_quote(f"{command.name}:{command.summary}") for command in commands)
    lines = ["#compdef entdef", "if (( CURRENT == 2 )); then", f"    local -a names=({names})",
             "    _describe command names", "    return", "fi",
             "shift words", "(( CURRENT-- ))", "case $words[1] in"]
    for command in commands:
        specs = [spec for option in command.options for spec in zsh_specs(option)]
        words = " ".join(map(zsh_quote, specs + ["*:file:_files"]))
        lines.append(f"{command.name}) _arguments -S {words} ;;")
    return lines + ["esac"]


def fish_quote(text: str) -> str:
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"


def fish(commands: list[Command]) -> list[str]:
    lines = ["# fish completion for entdef."]
    for command in commands:
        lines.append(f"complete -c entdef -n __fish_use_subcommand -f -a {command.name}"
                     f" -d {fish_quote(command.summary)}")
        for option in command.options:
            forms = " ".join(f"-l {form[2:]}" if form[1] == "-" else f"-s {form[1]}"
                             for form in option.forms)
            value = {"choice": f" -x -a '{' '.join(option.choices)}'", "file": " -r",
                     "dir": " -x -a '(__fish_complete_directories)'", "text": " -x"}
            lines.append(f"complete -c entdef -n '__fish_seen_subcommand_from {command.name}' "
                         f"{forms}{value[kind_of(option)] if option.value else ''}"
                         f" -d {fish_quote(option.help)}")
    return lines


def main() -> None:
    names = re.findall(r"^  (\w+) ", ask("--help"), re.MULTILINE)
    commands = [read_command(name) for name in names]
    for path, render in zip(sys.argv[2:], [man_page, bash, zsh, fish]):
        Path(path).write_bytes("".join(line + "\n" for line in render(commands)).encode())


main()
