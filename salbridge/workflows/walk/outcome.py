"""What a batch of episodes amounts to: its summary, table and report."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import asdict

from salbridge.pedestrians.results import Result, summary
from salbridge.pedestrians.sight import Source
from salbridge.recorder.dataset.card import describe
from salbridge.recorder.tables import new_table
from salbridge.workflows.pages import write_page
from salbridge.workflows.walk.jobs import Job
from salbridge.workflows.walk.search import safety

_SHOWN = 10
_COLUMNS = {
    "pedestrians": "Pedestrians",
    "crossed": "Crossed",
    "collisions": "Collisions",
    "near_misses": "Near misses",
    "missed_vehicles": "Missed vehicles",
    "waiting_s": "Wait s",
    "accepted_gap_s": "Gap s",
    "crossing_speed_m_s": "m/s",
}


@dataclass
class Batch:
    source: Source
    jobs: dict[int, Job] = field(default_factory=dict)
    results: dict[int, list[Result]] = field(default_factory=dict)
    """Both by the job's number."""
    frames: int = 0

    @property
    def rows(self) -> list[Result]:
        return [row for number in sorted(self.results) for row in self.results[number]]

    @property
    def critical_first(self) -> list[Job]:
        return [
            self.jobs[number]
            for number in sorted(self.results, key=lambda number: (safety(self.results[number]), number))
        ]

    def summary(self) -> dict[str, object]:
        digests = "".join(self.results[number][0].digest for number in sorted(self.results))
        digest = hashlib.sha256(digests.encode()).hexdigest()
        return {
            "episodes": len(self.results),
            **summary(self.rows),
            "frames": self.frames,
            **self.source.facts(),
            "digest": digest,
        }

    def table(self) -> list[list[str]]:
        """For people to read. The last three columns are means."""
        rows = self.rows

        def line(label: str, group: list[Result]) -> list[str]:
            values = map(summary(group).get, _COLUMNS)
            return [label, *("" if v is None else f"{v:.2f}" if isinstance(v, float) else str(v) for v in values)]

        lines = [["", *_COLUMNS.values()], line("All", rows)]
        groupings: list[Callable[[Result], str]] = [lambda row: describe(row.context), lambda row: row.scenario]
        for label_of in groupings:
            if len(labels := sorted(set(map(label_of, rows)))) > 1:
                lines += [[""], *(line(label, [row for row in rows if label_of(row) == label]) for label in labels)]
        return lines


def write_outputs(folder: Path, batch: Batch) -> None:
    facts, rows = batch.source.facts(), []
    for number, row in [(key, each) for key, found in sorted(batch.results.items()) for each in found]:
        cells = {"episode": number, **asdict(row)}
        digest, nested = cells.pop("digest"), [asdict(cells.pop(name)) for name in ("context", "measures")]
        rows.append(cells | nested[0] | nested[1] | batch.jobs[number].varied | facts | {"digest": digest})
    with new_table(folder / "episodes.csv", list(rows[0])) as table:
        for cells in rows:
            table.write(cells)
    shown = batch.critical_first[:_SHOWN]
    for job in (job for job in batch.jobs.values() if job.varied):
        (folder / "scenarios").mkdir(exist_ok=True)
        (folder / "scenarios" / f"{job.name}_{job.number}.yaml").write_bytes(msgspec.yaml.encode(job.scenario))
    plots = [(job, (folder / "plots" / f"{job.number}.svg").read_text("utf-8")) for job in shown]
    write_page(folder / "report.html", "walk.html", batch=batch, facts=batch.summary(), plots=plots)
