"""`niyet collocations`."""

from pathlib import Path
from typing import Annotated, Any

from niyet.cli.options import argument, option
from niyet.cli.output import emit, require_suffix, say
from niyet.errors import InputError, require_choice
from niyet.report import figures
from niyet.report.outputs import OutputFile

_METHODS = (
    "frequency, pmi, t-test, chi-square, log-likelihood (the default), mean-variance, smadja or "
    "tendency. With --gold or --pool, a method to add to the first five; repeatable."
)


def collocations(
    sources: Annotated[
        list[str], argument("PATH...", ".txt or .conllu files, folders or datasets.")
    ],
    method: Annotated[list[str] | None, option("M", _METHODS)] = None,
    unit: Annotated[str, option("surface|lemma", "Count word forms, or lemmas.")] = "surface",
    min_count: Annotated[int | None, option("N", "Leave out pairs seen fewer times.")] = None,
    top: Annotated[
        int | None,
        option("N", "Pairs to list: 30 by default, or 200 a method in a pool; 0 for all."),
    ] = None,
    window: Annotated[
        int | None, option("N", "Window in words: 5 for mean-variance, 10 for smadja.")
    ] = None,
    alpha: Annotated[float | None, option("P", "Keep the pairs significant at this level.")] = None,
    tendency: Annotated[float | None, option("T0", "The tendency filter's threshold.")] = None,
    pos: Annotated[
        list[str] | None,
        option("TAG+TAG", "Keep these parts of speech, such as ADJ+NOUN; repeatable."),
    ] = None,
    min_strength: Annotated[
        float | None, option("K", "Smadja's strength threshold.  [default: 1]")
    ] = None,
    min_spread: Annotated[
        float | None, option("U", "Smadja's spread threshold.  [default: 10]")
    ] = None,
    by_intent: Annotated[
        bool, option(None, "List each intent's most typical pairs, 3 by default.", "--by-intent")
    ] = False,
    gold: Annotated[Path | None, option("FILE", "Evaluate the methods on this gold list.")] = None,
    plot: Annotated[Path | None, option("FILE", "Draw F-curves: .png, .svg or .pdf.")] = None,
    pool: Annotated[Path | None, option("FILE", "Write candidates to label for --gold.")] = None,
    output_format: Annotated[
        str, option("table|json|csv", "The output format.", "--format")
    ] = "table",
    **reading: Any,
) -> None:
    """Find collocations in a corpus or a dataset."""
    from niyet.api import collocations as api
    from niyet.collocations.query import DEFAULT_METHOD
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
    if gold:
        if plot:
            require_choice(
                "picture format", plot.suffix.lower(), [f".{f}" for f in figures.FORMATS]
            )
        file = plot and OutputFile(plot, "collocations")
        evaluation = api.evaluate_collocations(*sources, gold=gold, methods=methods, **options)
        emit(report.render_evaluation(evaluation, output_format))
        if file:
            from niyet.report.figures.canvas import picture
            from niyet.report.figures.collocations import draw_curves

            file.write(picture(lambda: draw_curves(evaluation), file.path.suffix.lower()[1:]))
    elif pool:
        require_suffix(pool, (".csv", ".txt"), "a pool")
        file = OutputFile(pool, "collocations")
        pairs = api.pool_collocations(*sources, methods=methods, **options)
        file.write(report.pool_csv(pairs))
        say(f"Wrote {len(pairs)} pairs. Put 1 beside each collocation, then pass --gold {pool}")
    elif len(methods) > 1:
        raise InputError("several methods need --gold or --pool; a list has one")
    else:
        chosen = methods[0] if methods else DEFAULT_METHOD
        found = api.find_collocations(*sources, method=chosen, by_intent=by_intent, **options)
        emit(report.render_collocations(found, chosen, output_format))
        if not found:
            say("No pair was found that meets the conditions.")
