"""Click commands that speak the user's language. Each takes --lang, and each `help=` is the code of a note."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import Any

import click

from consist.common import console
from consist.messages import LANGUAGES, ConfigError, RunError, described, foreign, language, note, speaking


def asked() -> str | None:
    """Return the language that --lang gave, before or after the command's name, or None."""
    lang: str | None = click.get_current_context().meta.get("lang")
    return lang


@contextmanager
def spoken(lang: str | None) -> Iterator[None]:
    """Word messages in this language while this is open, on streams that can show it."""
    with speaking(lang):
        console.fit_language()
        yield


def _remember(ctx: click.Context, _: click.Parameter, name: str | None) -> None:
    """Save the language `name`, given by --lang, in click's context, or raise a usage error if it is unknown."""
    if name is not None:
        try:
            ctx.meta["lang"] = language(name)
        except ConfigError as error:
            raise click.UsageError(str(error), ctx) from None


class Command(click.Command):
    """A command that takes --lang, and whose help is in that language."""

    def __init__(self, *args: Any, **options: Any) -> None:
        """Add the option --lang to those that click was given."""
        super().__init__(*args, **options)
        metavar = f"[{'|'.join(LANGUAGES)}]"
        self.params.append(
            click.Option(["--lang"], metavar=metavar, expose_value=False, callback=_remember, help="help.lang")
        )

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the usage, the options and any subcommands in the current language."""
        formatter.write(f"{_usage(ctx)}\n\n")
        with formatter.indentation():
            formatter.write_text(str(described(self.help or "")))
        options = [(_spelling(p, ctx), _help(p)) for p in self.get_params(ctx) if isinstance(p, click.Option)]
        with formatter.section(str(note("help.options"))):
            formatter.write_dl(options)
        if isinstance(self, click.Group):
            with formatter.section(str(note("help.commands"))):
                formatter.write_dl([(name, str(described(c.help or ""))) for name, c in sorted(self.commands.items())])


class Group(Command, click.Group):
    """The main command, which reports the errors of all subcommands in the user's language."""

    command_class = Command

    def main(self, args: Sequence[str] | None = None, *more: Any, **options: Any) -> Any:
        """Run the command.

        Look for --lang first, since --help and usage errors end the parsing before it is reached.
        """
        words, lang = [part for word in (sys.argv[1:] if args is None else args) for part in word.split("=", 1)], None
        for flag, name in pairwise(words):
            with suppress(ConfigError):
                lang = language(name) if flag == "--lang" else lang
        console.take_over()
        with spoken(lang):
            return super().main(args, *more, **options)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse the arguments as click does, but report a usage error in the user's language."""
        with _reporting(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Run the subcommand, and turn an error of usage, of the config or of the run into a message and an exit
        status.
        """
        with _reporting(ctx):
            return super().invoke(ctx)


def _usage(ctx: click.Context) -> str:
    """Return the line that shows how the command is called."""
    return str(note("help.usage", command=" ".join([ctx.command_path, *ctx.command.collect_usage_pieces(ctx)])))


def _spelling(option: click.Option, ctx: click.Context) -> str:
    """Return an option as the help shows it, such as "--jobs N"."""
    names = ", ".join(sorted(option.opts, key=len))
    return names if option.is_flag else f"{names} {option.make_metavar(ctx)}"


def _help(option: click.Option) -> str:
    """Return an option's description in the current language."""
    return str(described("help.help" if "--help" in option.opts else option.help or ""))


@contextmanager
def _reporting(ctx: click.Context) -> Iterator[None]:
    """Print an error in words, and exit with status 2 for bad input or 1 for work that failed."""
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        at = error.ctx or ctx
        cause = foreign(error.format_message())
        click.echo(note("help.usage_error", usage=_usage(at), command=at.command_path, cause=cause), err=True)
        ctx.exit(error.exit_code)
    except (ConfigError, RunError) as error:
        with speaking(error.lang):
            console.say(note("commands.error", error=error.note))
        ctx.exit(2 if isinstance(error, ConfigError) else 1)
