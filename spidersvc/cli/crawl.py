"""`spidersvc audit`, `spidersvc search` and `spidersvc links`."""

import argparse
import gc
import sys
from typing import Any, Literal, get_args, get_origin

from spidersvc.cli.messages import login_password, say
from spidersvc.job import processes
from spidersvc.protocol.arguments import MODELS, USAGES, Arguments
from spidersvc.protocol.errors import BadInput, ExitCode
from spidersvc.protocol.quantities import count, duration

EXAMPLES = {
    "audit": """\
examples:
  spidersvc audit https://example.com -k "Old Name"
  spidersvc audit example.com --keywords-file names.txt --out results/march --fail-on match""",
    "search": """\
examples:
  spidersvc search https://example.com/about -k "green tea" -k coffee
  spidersvc search --urls-file pages.csv --keywords-file terms.txt --match word --xlsx
  spidersvc search example.com -k "Old Brand" --server https://crawl.example.com""",
    "links": """\
examples:
  spidersvc links https://example.com --depth 3
  spidersvc links example.com -k "Old Brand" --skip "nav, footer" --sitemaps --out results/march
  spidersvc links example.com --check-external --fail-on broken""",
}
EXIT_CODES = """
exit codes: 0 done, 1 failed or no page read, 2 bad arguments, 3 incomplete, 4 --fail-on matched"""

# Option, setting, unit and help.
LIMITS = (
    ("--per-host", "CONCURRENT_REQUESTS_PER_DOMAIN", "N", "requests at once to one host"),
    ("--connections", "CONCURRENT_REQUESTS", "N", "requests at once in all"),
    ("--hosts", "MAX_OPEN_HOSTS", "N", "hosts with a connection open"),
    ("--timeout", "DOWNLOAD_TIMEOUT", "TIME", "limit for one download, like 90s or 2m"),
    ("--idle-timeout", "HOST_IDLE_TIMEOUT", "TIME", "until an idle connection is closed"),
)


def add_option(
    parser: argparse._ActionsContainer, name: str, model: type[Arguments], show_default: bool = True
) -> None:
    flag, usage = f"--{name.replace('_', '-')}", USAGES[name]
    if not (field := model.model_fields.get(name)):
        # A hidden option, so that the error can say which spider it belongs to.
        parser.add_argument(flag, nargs="?", const="", help=argparse.SUPPRESS)
        return
    options: dict[str, Any] = {"help": field.description, "default": None}
    if field.annotation is bool:
        options["action"] = argparse.BooleanOptionalAction
    elif get_origin(field.annotation) is Literal:
        options["metavar"] = "{" + ",".join(get_args(field.annotation)) + "}"
    else:
        options["metavar"] = usage.metavar
    if usage.repeatable:
        options |= {"action": "append", "help": f"{field.description}; may be repeated"}
    elif field.default and show_default:
        options["help"] += f" (default: {'on' if field.default is True else field.default})"
    if usage.is_data:
        options["help"] = argparse.SUPPRESS
    parser.add_argument(*filter(None, [usage.short_flag, flag]), **options)


def add_connection_options(parser: argparse.ArgumentParser) -> None:
    from spidersvc import settings

    group = parser.add_argument_group("connections")
    for flag, setting, unit, text in LIMITS:
        default = f"{getattr(settings, setting)}{'s' if unit == 'TIME' else ''}"
        group.add_argument(flag, dest=setting, metavar=unit, help=f"{text} (default: {default})")
    group.add_argument(
        "--user-agent", dest="USER_AGENT", metavar="TEXT", help="how we name ourselves"
    )
    group.add_argument(
        "-s", "--set", action="append", default=[], metavar="NAME=VALUE", help="any Scrapy setting"
    )


def configure(command: str, parser: argparse.ArgumentParser) -> None:
    model = MODELS[command]
    parser.usage = f"%(prog)s URL... {'' if model.follows_links else '-k WORD '}[options]"
    parser.epilog = f"{EXAMPLES[command]}\n{EXIT_CODES}"
    parser.add_argument("urls", nargs="*", metavar="URL", help="no scheme means https")
    # Those with a short flag come first in the help.
    for name in sorted(USAGES, key=lambda name: not USAGES[name].short_flag):
        if name != "urls":
            add_option(parser, name, model)
    add_connection_options(parser)

    group = parser.add_argument_group("on a service")
    group.add_argument("--server", metavar="URL", help="run the job there and collect its results")
    group.add_argument("--detach", action="store_true", help="only submit it")
    group.add_argument("--name", help="a name for the job")
    group.add_argument("--webhook", metavar="URL", help="notify it at the end")
    group.add_argument("--keep", action="store_true", help="leave it there, to retry or recount")
    group.add_argument("--series", metavar="NAME", help="keep it as a run of this series")
    group.add_argument("--every", metavar="TIME", help="and run it again this often, like 7d")


def settings_of(options: argparse.Namespace) -> dict[str, Any]:
    settings: dict[str, Any] = {"USER_AGENT": options.USER_AGENT} if options.USER_AGENT else {}
    for flag, setting, unit, _ in LIMITS:
        if (text := getattr(options, setting)) is not None:
            try:
                # A bare number of seconds is taken too, as in Scrapy's settings.
                timed = text if text[-1:].isalpha() else f"{text}s"
                settings[setting] = count(text) if unit == "N" else duration(timed)
            except ValueError as error:
                raise BadInput(f"{flag}: {error}, not {text!r}") from None
    for pair in options.set:
        name, equals, value = pair.partition("=")
        if not equals:
            raise BadInput("--set: write NAME=VALUE")
        settings[name] = value
    return settings


def run(command: str, options: argparse.Namespace) -> int:
    given = {name: getattr(options, name) for name in USAGES}
    given["login_password"] = login_password(options.login_user, options.login_password)
    values = {name: value for name, value in given.items() if value is not None}
    arguments = MODELS[command].parse(values)
    settings = settings_of(options)
    if options.server:
        from spidersvc.cli.collect import submit

        if settings:
            raise BadInput("the service has its own connection settings; drop them, or --server")
        return submit(command, arguments, options)
    for name in ("detach", "name", "webhook", "keep", "series", "every"):
        if getattr(options, name, None):
            raise BadInput(f"--{name} needs --server")
    if processes.is_worth_an_early_start(arguments.follows_links, len(arguments.urls)):
        processes.start_ahead()
    return run_here(command, values, settings)


def run_here(spider: str, values: dict[str, Any], overrides: dict[str, Any]) -> int:
    gc.disable()  # Speeds up the imports. `execution.run.crawl` enables it again.
    from spidersvc import signals
    from spidersvc.cli.display import progress_view, show_results
    from spidersvc.execution.run import open_job, project_settings, run_opened
    from spidersvc.job.job import JobFailed
    from spidersvc.job.resume import resume_command

    settings = project_settings({"LOG_LEVEL": "WARNING", **overrides})
    try:
        job = open_job(spider, values, settings)
    except JobFailed as error:
        say(f"spidersvc: {error}")
        return ExitCode.FAILED
    for note in job.list_notes:
        print(note, file=sys.stderr)
    with progress_view() as view:
        code = run_opened(
            job,
            settings,
            lambda crawler: crawler.signals.connect(view.update, signals.progress),
        )
    if job.recorder.summary:
        show_results(job.out)
    if job.control.error:
        say(f"spidersvc: {job.control.error}")
    if job.resumable:
        out = [] if job.arguments.out else ["--out", str(job.out)]
        print(f"Resume with: {resume_command(['spidersvc', *sys.argv[1:], *out])}", file=sys.stderr)
    return code
