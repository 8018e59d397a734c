"""Options as the shell spells them: `sign='same'` in a message becomes --sign same."""

import ast
import re

FLAGS = {
    "folder": "--out",
    "model": "--model",
    "protocol": "--protocol",
    "data": "--data",
    "sensor": "--sensor",
}
"""The flag of each keyword. Those of declared options are added as the commands are made."""

_KEYWORD = re.compile(r"`(\w+)(?:=([^`]+))?`")
_NEEDS_QUOTES = re.compile(r"[^\w=,:./+@%-]")


def add_flag(keyword: str) -> str:
    """Note that a keyword has a flag, and return it: --hold-out for `hold_out`."""
    return FLAGS.setdefault(keyword, "--" + keyword.replace("_", "-"))


def in_shell_spelling(text: str) -> str:
    """Return a message with each option that it names in backticks as a flag."""
    return _KEYWORD.sub(_as_flag, text)


def _as_flag(match: re.Match[str]) -> str:
    keyword, written = match.groups()
    if keyword not in FLAGS:  # A command, or a name in a user's model.
        return match[0]
    if written is None or written == "True":
        return FLAGS[keyword]
    if written == "False":
        return FLAGS[keyword].replace("--", "--no-")
    try:
        value = str(ast.literal_eval(written))
    except (ValueError, SyntaxError):  # A placeholder, such as N.
        value = written
    # Double quotes work in the shells of every system.
    quoted = f'"{value}"' if _NEEDS_QUOTES.search(value) else value
    return f"{FLAGS[keyword]} {quoted}"
