"""Help that lists a command's options under headings, with the everyday ones first."""

from functools import partial
from typing import Any

from click import Command, Context, HelpFormatter, Option, option

SECTIONS = ("Everyday", "Size", "Quality", "Subject", "Saving", "Folders", "Advanced")


class _OptionInSection(Option):
    def __init__(self, *names: Any, section: str, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.section = section


everyday, sizing, quality, subject, saving, folders, advanced = (
    partial(option, cls=_OptionInSection, section=section) for section in SECTIONS
)


class SectionedCommand(Command):
    """Its `epilog` is a list of examples, one to a line. A plain option counts as everyday."""

    def format_options(self, ctx: Context, formatter: HelpFormatter) -> None:
        rows: dict[str, list[tuple[str, str]]] = {section: [] for section in SECTIONS}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, Option) and (row := parameter.get_help_record(ctx)):
                rows[getattr(parameter, "section", SECTIONS[0])].append(row)
        for section in filter(rows.get, rows):
            with formatter.section(section):
                formatter.write_dl(rows[section])

    def format_epilog(self, ctx: Context, formatter: HelpFormatter) -> None:
        with formatter.section("Examples"):
            formatter.write("".join(f"  {line}\n" for line in (self.epilog or "").splitlines()))
