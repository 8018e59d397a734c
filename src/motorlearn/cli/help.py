"""A command's `--help`, as plain text under headings."""

import textwrap
from collections import defaultdict
from typing import Any

from typer.core import TyperCommand

from motorlearn.cli.spelling import in_shell_spelling

READING_HEADING = "Reading"


class Command(TyperCommand):
    """Lists its flags by heading. Only `inspect` explains the many that say how to read a file."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Write the arguments and the flags."""
        sections = defaultdict(list)
        reading = []
        for one in self.get_params(ctx):
            is_flag = one.param_type_name == "option"
            heading = getattr(one, "rich_help_panel", None) or "Options"
            if heading.startswith(READING_HEADING) and self.name != "inspect":
                reading += one.opts
                continue
            names = " / ".join([*one.opts, *one.secondary_opts]) if is_flag else ""
            meaning = in_shell_spelling(getattr(one, "help", None) or "")
            sections[heading if is_flag else "Arguments"].append(
                (f"{names} {one.metavar or ''}".strip(), meaning)
            )
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows, col_max=20)
        if reading:
            with formatter.section("Reading data (`motorlearn inspect --help` explains these)"):
                lines = textwrap.wrap(
                    " ".join(reading), formatter.width - 2, break_on_hyphens=False
                )
                formatter.write("".join(f"  {line}\n" for line in lines))
