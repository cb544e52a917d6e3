"""The manual's commands are ones that offloadkit takes, and its links lead somewhere."""

import argparse
import itertools
import re
import shlex
from urllib.parse import unquote, urlsplit

from offloadkit.cli import COMMANDS, main_parser, parse

COMMAND = re.compile(r"(?:^|[|;&:]) *(?:\$ )?offloadkit +(?!\S*[:=])(.+)", re.MULTILINE)
# As in `offloadkit repro CELL [-o DIR]`, which shows a form and is not meant to be typed.
SYNOPSIS = re.compile(r"\[|\.\.\.|(?<!\S)[A-Z]{3,}(?!\S)")


def words_of(line):
    lexer = shlex.shlex(re.sub(r"\$\{\{.*?\}\}|\$\(.*?\)", "1", line), None, True, "|;&<>")
    lexer.whitespace_split = True
    return list(itertools.takewhile(lambda word: word.strip("|;&<>"), lexer))


def options_of(parser):
    for action in parser._actions:
        yield from action.option_strings
        if isinstance(action, argparse._SubParsersAction):
            for below in action.choices.values():
                yield from options_of(below)


(SUBCOMMANDS,) = main_parser(whole=True)._subparsers._group_actions
OPTIONS = {name: set(options_of(parser)) for name, parser in SUBCOMMANDS.choices.items()}


def check_names(line):
    name, _, rest = line.partition(" ")
    if name not in ("COMMAND", "--help", "--version"):
        assert name in COMMANDS, line
        assert (
            set(re.findall(r"(?<![\w=-])--?[a-zA-Z][\w-]*", rest.split("-- ")[0])) <= OPTIONS[name]
        )


def test_each_command_in_a_block_parses(page):
    for block in page.blocks("sh", "bash", "console", "yaml"):
        for line in COMMAND.findall(block.content.replace("\\\n", " ")):
            if SYNOPSIS.search(line.partition(" #")[0]):
                check_names(line)
            else:
                parse(words_of(line))


def test_each_command_in_a_sentence_exists_with_those_options(page):
    for token in page.tokens:
        if token.type == "code_inline":
            for line in COMMAND.findall(token.content):
                check_names(line)


def test_each_command_and_option_is_in_the_manual(pages):
    text = "".join(page.path.read_text("utf-8") for page in pages)
    spelt = set(re.findall(r"(?<![\w-])--?[\w-]+", text))
    assert set(COMMANDS) <= set(re.findall(r"offloadkit ([\w-]+)", text))
    actions = (action for parser in SUBCOMMANDS.choices.values() for action in parser._actions)
    options = (action.option_strings for action in actions if action.option_strings)
    absent = {names[-1] for names in options if spelt.isdisjoint(names)}
    assert not absent, " ".join(absent)


def anchors(page):
    """As GitHub makes them."""
    pairs = itertools.pairwise(page.tokens)
    titles = (title.content for token, title in pairs if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_each_link_leads_to_a_file_and_a_heading(page):
    links = (token.attrs.get("href") or token.attrs.get("src") for token in page.tokens)
    for link in (link for link in map(urlsplit, filter(None, links)) if not link.scheme):
        target = page.beside(unquote(link.path))
        assert target.path.exists(), link.geturl()
        assert not link.fragment or link.fragment in anchors(target), link.geturl()
