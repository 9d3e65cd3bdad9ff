"""Commands that score models."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from salbridge.cli import options
from salbridge.cli.printing import print_table, progress_bars, resumable
from salbridge.errors import InputError

_SYNTHETIC = "These scores are on synthetic gaze, and say nothing about people."


def evaluate(
    dataset: options.Dataset,
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="A folder made by `train`.")] = None,
    maps: Annotated[Path | None, typer.Option(metavar="DIR", help="Any model's <stem>.npy or PNG maps.")] = None,
    as_json: options.Json = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write each frame's scores.")] = None,
    device: options.Device = "auto",
    include_unseen: options.IncludeUnseen = False,
) -> None:
    """Score a model, or another's maps, on each frame's current fixations."""
    from salbridge.attention.metrics import METRICS
    from salbridge.model.inference import Model
    from salbridge.model.training.examples import usable_examples
    from salbridge.outputs import require_absent
    from salbridge.recorder.dataset.layout import read_dataset
    from salbridge.workflows.evaluation import evaluate as work

    if (model is None) == (maps is None):
        raise InputError("Give either --model MODEL or --maps DIR.")
    if csv:
        require_absent(csv)
    data, loaded = read_dataset(dataset), Model(model, device) if model else None
    examples = usable_examples(data, include_unseen, least=1)
    source = work.model_maps(loaded, data, examples) if loaded else work.folder_maps(maps or Path(), examples)
    with progress_bars() as progress:
        scores = work.score_frames(examples, source, progress)
    if csv:
        work.write_frame_scores(csv, examples, scores)
    result = work.summary(examples, scores)
    result["model_synthetic"] = loaded.settings.origin.synthetic if loaded else None
    if as_json:
        print(json.dumps(result, indent=2))
        return
    shown = [name for name in METRICS if result[name] is not None]

    def row(label: str, group: dict[str, Any]) -> list[str]:
        return [label, str(group["frames"]), *("" if group[name] is None else f"{group[name]:.3f}" for name in shown)]

    rows = [["", "Frames", *(METRICS[name] for name in shown)], row("All", result)]
    for grouping in work.GROUPINGS:
        if len(groups := result[f"by_{grouping}"]) > 1:
            rows += [[""], [f"By {grouping}"], *(row(f"  {label}", group) for label, group in groups.items())]
    print_table(rows)
    if result["synthetic"] or result["model_synthetic"]:
        print(_SYNTHETIC if result["synthetic"] else "The model learnt from synthetic gaze.")


def crossval(
    dataset: options.Dataset,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default DATASET-crossval, here.")] = None,
    preset: options.Preset = "live",
    epochs: options.Epochs = None,
    seed: options.Seed = 0,
    head_motion: options.HeadMotion = False,
    init: options.Init = None,
    ablation: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Only this, or none. Repeat for several: no_context, shuffled_context, no_head_motion, ew_mse, "
            "plain_mse, no_skips, no_sampling.",
        ),
    ] = None,
    maps: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Add a row for another model's maps. Repeat for several.")
    ] = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
    device: options.Device = "auto",
    include_unseen: options.IncludeUnseen = False,
    encoder_weights: options.EncoderWeights = None,
) -> None:
    """Leave one subject out, with ablations and baselines. The same command goes on with unfinished folds."""
    from salbridge.extras import require_training
    from salbridge.model.settings import load_preset
    from salbridge.workflows.executors import Where

    where, plan = Where(workers, cluster), load_preset(preset, epochs, head_motion)
    require_training()
    from salbridge.model.training.run import Start
    from salbridge.workflows.crossval.folds import Experiment
    from salbridge.workflows.crossval.run import cross_validate

    out = out or Path(f"{dataset.resolve().name}-crossval")
    start = Start(seed, *(path.resolve() if path else None for path in (encoder_weights, init)))
    experiment = Experiment(dataset.resolve(), out.resolve(), plan, start, device, include_unseen)
    with resumable(), progress_bars() as progress:
        comparison = cross_validate(experiment, where, ablation or (), maps or (), progress)
    if as_json:
        print(json.dumps({str(row.pop("method")): row for row in comparison.rows()}, indent=2))
        return
    rows = [[line.title, *(f"{cell.mean:.3f}" for cell in line.cells.values())] for line in comparison.lines]
    print_table([["", *comparison.metrics.values()], *rows])
    print(f"Means over {len(comparison.frames)} participants. {out / 'report.html'} has the confidence intervals.")
    if comparison.synthetic:
        print(_SYNTHETIC)
