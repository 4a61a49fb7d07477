"""What `niyet apply` says."""

from niyet.data.audit.findings import counted
from niyet.data.escaping import spell_out
from niyet.logs.applying import Applied
from niyet.report.text import in_words, shortened

_ROWS_SHOWN, _TEXT_WIDTH = 10, 60


def summary(applied: Applied, dry_run: bool) -> list[str]:
    sizes = {"added": len(applied.added), "relabelled": len(applied.relabelled)}
    sizes["renamed"] = applied.renamed
    done = [f"{counted(size, 'row')} {verb}" for verb, size in sizes.items() if size]
    if applied.unchanged:
        done.append(f"{counted(applied.unchanged, 'label')} there already")
    lines = [f"{', '.join(done)}."] if done else []
    for row, intent in applied.relabelled[:_ROWS_SHOWN]:
        lines.append(f'  {row.intent} -> {intent}  "{shortened(row.text, _TEXT_WIDTH)}"')
    if (more := len(applied.relabelled) - _ROWS_SHOWN) > 0:
        lines.append(f"  and {more:,} more")
    if new := [f"{name} ({counted(size, 'row')})" for name, size in applied.new_intents.items()]:
        lines.append(f"New intents: {', '.join(new)}.")
    files = in_words(list(map(str, applied.files))) if applied.files else "nothing"
    lines.append(f"Would change {files}." if dry_run else f"Changed {files}.")
    if applied.old_names:
        lines += ["These still use an old name:", *(f"  {use}" for use in applied.old_names)]
    return lines


def printable_diff(applied: Applied) -> str:
    """Windows' line breaks stay, so that `patch` takes it."""
    return "\r\n".join(map(spell_out, applied.diff.split("\r\n")))
