"""The methods side by side. Each participant counts once, however many frames they have."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import stdtrit

from salbridge.attention.metrics import METRICS
from salbridge.bridge.geometry import Floats
from salbridge.recorder.tables import new_table
from salbridge.workflows.crossval.methods import FULL
from salbridge.workflows.evaluation.scoring import means

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}


@dataclass(frozen=True)
class Cell:
    mean: float
    difference: float | None
    """From the full model."""
    margin: float | None
    """Half the width of the difference's 95% confidence interval."""

    @property
    def clear(self) -> bool:
        return self.difference is not None and self.margin is not None and abs(self.difference) > self.margin


@dataclass(frozen=True)
class Line:
    method: str
    title: str
    by_participant: dict[str, dict[str, float | None]]
    cells: dict[str, Cell]
    """For the metrics that the dataset can give."""


@dataclass(frozen=True)
class Comparison:
    lines: list[Line]
    frames: dict[str, int]
    """By participant."""
    synthetic: bool

    @property
    def metrics(self) -> dict[str, str]:
        return {name: METRICS[name] for name in self.lines[0].cells}

    def rows(self) -> list[dict[str, object]]:
        rows: list[dict[str, object]] = []
        for line in self.lines:
            rows.append({"method": line.method, "participants": len(self.frames), "synthetic": self.synthetic})
            for name, cell in line.cells.items():
                change, margin = cell.difference, cell.margin
                low, high = (None, None) if change is None or margin is None else (change - margin, change + margin)
                rows[-1] |= {name: cell.mean, f"{name}_diff": change, f"{name}_ci_low": low, f"{name}_ci_high": high}
        return rows


def _cell(own: Floats, full: Floats | None) -> Cell:
    """A paired t interval."""
    if full is None:
        return Cell(float(own.mean()), None, None)
    changes, count = own - full, len(own)
    margin = float(stdtrit(count - 1, 0.975) * changes.std(ddof=1) / np.sqrt(count)) if count > 1 else None
    return Cell(float(own.mean()), float(changes.mean()), margin)


def compare(scores: dict[str, dict[str, Floats]], titles: dict[str, str], synthetic: bool) -> Comparison:
    """`scores` are by method, then by participant, with a row for each frame."""
    averages = {method: {who: means(rows) for who, rows in each.items()} for method, each in scores.items()}

    def column(method: str, metric: str) -> Floats:
        return np.array([each[metric] for each in averages[method].values() if each[metric] is not None])

    known = [metric for metric in METRICS if len(column(FULL, metric))]
    lines = [
        Line(
            method,
            titles[method],
            averages[method],
            {name: _cell(column(method, name), None if method == FULL else column(FULL, name)) for name in known},
        )
        for method in scores
    ]
    return Comparison(lines, {who: len(rows) for who, rows in scores[FULL].items()}, synthetic)


def write_tables(folder: Path, comparison: Comparison) -> None:
    rows = comparison.rows()
    with new_table(folder / "table.csv", list(rows[0])) as table:
        for row in rows:
            table.write(row)
    with new_table(folder / "participants.csv", ("method", "participant", "frames", "synthetic", *METRICS)) as table:
        for line in comparison.lines:
            for who, values in line.by_participant.items():
                facts = {"frames": comparison.frames[who], "synthetic": comparison.synthetic}
                table.write({"method": line.method, "participant": who, **facts, **values})
    (folder / "table.tex").write_text(_latex(comparison), encoding="utf-8")


def _latex_text(text: str) -> str:
    return "{" + re.sub(r"[\\~^<>|&%$#_{}]", lambda c: _LATEX.get(c[0], "\\" + c[0]), " ".join(text.split())) + "}"


def _latex(comparison: Comparison) -> str:
    """It needs no package."""
    body = [" & ".join(["", *comparison.metrics.values()]) + r" \\ \hline"]
    for line in comparison.lines:
        cells = line.cells.values()
        body.append(" & ".join([_latex_text(line.title), *(f"${cell.mean:.3f}$" for cell in cells)]) + r" \\")
        if line.method != FULL:
            changes = [rf"{{\tiny ${cell.difference:+.3f}$}}" for cell in cells]
            margins = ["" if cell.margin is None else rf"{{\tiny $\pm {cell.margin:.3f}$}}" for cell in cells]
            body += [" & ".join(["", *changes]) + r" \\[-2pt]", " & ".join(["", *margins]) + r" \\[2pt]"]
    caption = (
        f"{'Synthetic gaze. ' * comparison.synthetic}Leave one subject out: means over {len(comparison.frames)} "
        r"participants. Below each, its paired difference from Context-SalNET and that difference's 95\% confidence "
        "interval. Lower is better for KL."
    )
    head = [r"\begin{table*}", r"\centering\scriptsize\setlength{\tabcolsep}{1.4pt}", rf"\caption{{{caption}}}"]
    columns = rf"\begin{{tabular}}{{l{'r' * len(comparison.metrics)}}} \hline"
    return "\n".join([*head, columns, *body, r"\hline", r"\end{tabular}", r"\end{table*}", ""])
