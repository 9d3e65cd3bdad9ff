"""Plans the folds, runs those that are not finished, and writes the results."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor, as_completed
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import numpy as np

from salbridge.errors import InputError
from salbridge.model.network.devices import gpu_count, share_machine
from salbridge.model.settings import Device, read_settings
from salbridge.model.training.examples import require_inputs, usable_examples
from salbridge.model.training.run import FRAMES
from salbridge.model.training.store import Store
from salbridge.model.training.workspace import claimed
from salbridge.outputs import replaced_files
from salbridge.pictures import Picture
from salbridge.progress import Progress, silent
from salbridge.recorder.dataset.layout import Example, read_dataset
from salbridge.recorder.tables import new_table
from salbridge.workflows.crossval.comparison import Comparison, compare, write_tables
from salbridge.workflows.crossval.folds import Experiment, Fold, Task
from salbridge.workflows.crossval.methods import BASELINES, ON_FULL_MODEL, TITLES, chosen_methods
from salbridge.workflows.crossval.report import write_report
from salbridge.workflows.crossval.results import preview, read_result
from salbridge.workflows.evaluation.evaluate import Maps, folder_maps, score_frames
from salbridge.workflows.executors import Where, dask_cluster, local_processes

_MOST_BY_DEFAULT = 4  # each takes a gigabyte or more of memory; more cores become their threads
_AGAIN = "The same command goes on with what is left."


def cross_validate(
    experiment: Experiment,
    where: Where,
    ablations: Sequence[str] = (),
    outside: Sequence[Path] = (),
    progress: Progress = silent,
) -> Comparison:
    """`outside` are folders of maps that other models made for the same folds."""
    dataset, out, preset = read_dataset(experiment.dataset), experiment.out, experiment.preset
    examples = usable_examples(dataset, experiment.include_unseen)
    require_inputs(examples, preset.architecture)
    folds = _checked(experiment.folds(examples), experiment.dataset)
    if (earlier := experiment.start.model) and read_settings(earlier).origin.dataset_digest == dataset.digest:
        raise InputError(f"{earlier} was trained on this dataset, and so on each left-out subject. Leave out --init.")
    has_contexts = len({example.context for example in examples}) > 1
    methods = chosen_methods(preset, ablations, has_contexts, any(each.head_turns is not None for each in examples))
    others = {f"maps: {folder.resolve().name}": folder_maps(folder, examples) for folder in outside}
    if len(others) < len(outside):
        raise InputError("Two of the --maps folders have one name, and the table names its rows by them. Rename one.")
    if tasks := _unfinished(experiment, folds, methods):
        experiment.start.network(preset.architecture, np.zeros((0, 2), np.int64))  # download once, or fail at once

    with claimed(out, experiment.start.job(dataset, examples, preset), "Repeat its options, or choose another --out."):
        _write_lists(out, folds, examples)
        if tasks:
            with _executor(where, len(tasks), experiment.device) as executor:
                Store(out / FRAMES, examples, preset).fill(progress)
                progress("Running the folds", 0, len(tasks))
                for done, future in enumerate(as_completed([executor.submit(task) for task in tasks]), 1):
                    future.result()
                    progress("Running the folds", done, len(tasks))
        (out / FRAMES).unlink(missing_ok=True)
        return _write_results(experiment, examples, folds, methods, others, progress)


def _executor(where: Where, tasks: int, device: Device) -> AbstractContextManager[Executor]:
    """By default a process for each GPU, or without any one for each core."""
    if where.cluster:
        return dask_cluster(where.cluster, _AGAIN)
    count = where.workers or min(gpu_count(device) or os.cpu_count() or 1, tasks, _MOST_BY_DEFAULT)
    return local_processes(count, partial(share_machine, wanted=device), _AGAIN)


def _checked(folds: list[Fold], dataset: Path) -> list[Fold]:
    if len(folds) < 2 or not all(fold.participant for fold in folds):
        raise InputError(
            f"Leaving one subject out needs each frame's participant, and at least two; {dataset} has "
            f"{sum(bool(fold.participant) for fold in folds)}. For photos that all observers saw, "
            "`train` on some and `evaluate` on others."
        )
    if small := [fold for fold in folds if len(fold.training) < 2]:
        raise InputError(f"Without {small[0].participant!r}, {dataset} has too few frames with gaze to train on.")
    return folds


def _unfinished(experiment: Experiment, folds: list[Fold], methods: list[str]) -> list[Task]:
    groups = [tuple(method for method in methods if method in ON_FULL_MODEL)]
    groups += [(method,) for method in methods if method not in (*ON_FULL_MODEL, *BASELINES)]
    groups += [tuple(method for method in methods if method in BASELINES)]
    tasks = (Task(experiment, fold, group) for group in groups for fold in folds)
    return [task for task in tasks if not all(task.fold.result(method).exists() for method in task.methods)]


def _write_lists(out: Path, folds: list[Fold], examples: list[Example]) -> None:
    """For models that are trained elsewhere."""
    for fold in folds:
        with replaced_files(fold.folder) as scratch:
            for name, indices in (("train", fold.training), ("validation", fold.validation), ("test", fold.test)):
                lines = "".join(f"{examples[index].file_name}\n" for index in indices)
                (scratch / f"{name}.txt").write_text(lines, encoding="utf-8")
    with replaced_files(out) as scratch, new_table(scratch / "folds.csv", ("fold", "participant", "frames")) as table:
        for number, fold in enumerate(folds, 1):
            table.write({"fold": number, "participant": fold.participant, "frames": len(fold.test)})


def _write_results(
    experiment: Experiment,
    examples: list[Example],
    folds: list[Fold],
    methods: list[str],
    others: dict[str, Maps],
    progress: Progress,
) -> Comparison:
    order = np.argsort(np.concatenate([fold.test for fold in folds]))
    scores = {
        method: np.concatenate([read_result(fold.result(method), "scores") for fold in folds])[order]
        for method in methods
    }
    scores |= {method: score_frames(examples, maps, progress) for method, maps in others.items()}

    def preview_of(method: str, index: int) -> Picture:
        if method in others:
            return preview(others[method](index))
        fold = next(fold for fold in folds if fold.participant == examples[index].participant)
        picture: Picture = read_result(fold.result(method), "previews")[np.searchsorted(fold.test, index)]
        return picture

    comparison = compare(
        {method: {fold.participant: rows[fold.test] for fold in folds} for method, rows in scores.items()},
        TITLES | {method: method.removeprefix("maps: ") for method in others},
        any(example.synthetic for example in examples),
    )
    with replaced_files(experiment.out) as scratch:
        write_tables(scratch, comparison)
        write_report(scratch / "report.html", comparison, examples, scores, preview_of, experiment.preset)
    return comparison
