"""`niyet collocations`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from niyet.cli.output import Commands, emit, require_suffix, say
from niyet.cli.read_options import read_option_flags
from niyet.errors import InputError, require_choice
from niyet.files import is_stream, real_path

_METHODS = (
    "frequency, pmi, t-test, chi-square, log-likelihood (the default), mean-variance, smadja or "
    "tendency. With --gold or --pool, a method to add to the first five; repeatable."
)


def _option(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, show_default=False)


@read_option_flags
def collocations(
    sources: Annotated[
        list[str],
        Argument(metavar="PATH...", help="A .txt or .conllu file, a folder of them, or a dataset."),
    ],
    method: Annotated[list[str] | None, _option("M", _METHODS)] = None,
    unit: Annotated[str, Option(metavar="surface|lemma")] = "surface",
    min_count: Annotated[int | None, _option("N", "Leave out rarer pairs.")] = None,
    top: Annotated[
        int | None, _option("N", "30 by default; 200 a method for a pool; 0 for all.")
    ] = None,
    window: Annotated[int | None, _option("N", "5 for mean-variance, 10 for smadja.")] = None,
    alpha: Annotated[float | None, _option("P", "Keep only significant pairs.")] = None,
    tendency: Annotated[float | None, _option("T0", "Apply the tendency filter.")] = None,
    pos: Annotated[list[str] | None, _option("TAG+TAG", "Such as ADJ+NOUN; repeatable.")] = None,
    min_strength: Annotated[float | None, _option("K", "For smadja; 1 by default.")] = None,
    min_spread: Annotated[float | None, _option("U", "For smadja; 10 by default.")] = None,
    by_intent: Annotated[
        bool, Option("--by-intent", help="List the pairs that mark each intent, 3 by default.")
    ] = False,
    gold: Annotated[Path | None, _option("FILE", "Evaluate the methods on this list.")] = None,
    plot: Annotated[Path | None, _option("FILE", "Draw F-curves: .png, .svg or .pdf.")] = None,
    pool: Annotated[Path | None, _option("FILE", "Write a CSV to mark for --gold.")] = None,
    output_format: Annotated[str, Option("--format", metavar="table|json|csv")] = "table",
    **reading: Any,
) -> None:
    """Find the word pairs that belong together."""
    from niyet.api import collocations as api
    from niyet.collocations.query import DEFAULT_METHOD
    from niyet.report import collocation_plot
    from niyet.report import collocations as report

    require_choice("format", output_format, report.FORMATS)
    methods = method or []
    if sum(map(bool, (gold, pool, by_intent))) > 1:
        raise InputError("give only one of --gold, --pool and --by-intent")
    if plot and not gold:
        raise InputError("--plot needs --gold; without a gold list, mark the file from --pool")
    options: dict[str, Any] = {
        "unit": unit,
        "top": top,
        "min_count": min_count,
        "window": window,
        "alpha": alpha,
        "tendency": tendency,
        "pos": pos,
        "min_strength": min_strength,
        "min_spread": min_spread,
        **reading,
    }
    if output := plot or pool:
        api.protect_inputs(output, sources, gold, options)
    if gold:
        if plot:
            require_choice("picture format", plot.suffix.lower(), collocation_plot.SUFFIXES)
        evaluation = api.evaluate_collocations(*sources, gold=gold, methods=methods, **options)
        emit(report.render_evaluation(evaluation, output_format))
        if plot:
            collocation_plot.draw_curves(evaluation, plot)
    elif pool:
        require_suffix(pool, (".csv", ".txt"), "a pool")
        real = real_path(pool)
        if real.is_file() and real.stat().st_size and not is_stream(pool):
            raise InputError(f"{pool} exists, and may hold marks; name a new file")
        pairs = api.pool_collocations(*sources, methods=methods, **options)
        emit(report.pool_csv(pairs), pool)
        say(f"Wrote {len(pairs)} pairs. Put 1 beside each collocation, then pass --gold {pool}")
    elif len(methods) > 1:
        raise InputError("several methods need --gold or --pool; a list has one")
    else:
        chosen = methods[0] if methods else DEFAULT_METHOD
        found = api.find_collocations(*sources, method=chosen, by_intent=by_intent, **options)
        emit(report.render_collocations(found, chosen, output_format))
        if not found:
            say("No pair was found that meets the conditions.")


COMMANDS: Commands = {"collocations": collocations}
