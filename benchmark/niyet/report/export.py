"""What `niyet export` says of its copy."""

from niyet.exports.agreement import ExportReport


def describe_export(report: ExportReport) -> str:
    found = report.agreement
    kinds = {"rows": found.rows, "texts made from the model's words": found.texts - found.rows}
    same = {"intent": found.intents, "fallback": found.fallbacks, "entities": found.entities}
    lines = [
        f"{_size(report.size)} in {report.precision}, from {_size(report.original_size)}.",
        f"Against the original, on {' and '.join(f'{n:,} {k}' for k, n in kinds.items() if n)}:",
        *(f"  same {name:9} {part:6.1%}" for name, part in same.items() if part is not None),
        f"  A confidence changes by {found.confidence_change:.4f} on average.",
    ]
    if found.rows:
        accuracies = f"{found.accuracy:.1%}, against the original's {found.original_accuracy:.1%}"
        lines.append(f"  Accuracy on the rows is {accuracies}.")
    return "".join(f"{line}\n" for line in lines)


def _size(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"
