"""`bandtrack study`: the paper's Tables 1 to 5."""

from dataclasses import replace
from typing import Any

import click

from bandtrack.errors import InputError, some
from bandtrack_host.cli.evaluating import Evaluation, listed, with_dataset


@click.command("study")
@click.option(
    "--table",
    "tables",
    multiple=True,
    callback=listed,
    metavar="NUMBERS",
    help="Any of 1 selection, 2 features, 3 no selection, 4 and 5 comparisons.  [default: all]",
)
@with_dataset
def command(tables: tuple[str, ...], **shared: Any) -> None:
    """Rerun the paper's tables on DATASET, beside the paper's figures if it is HOT.

    Tables 4 and 5 take other trackers' rows from their result files: give --others.
    """
    from bandtrack_host.evaluation.studies import STUDIES, caveat
    from bandtrack_host.evaluation.tables import records

    if unknown := set(tables) - {str(study.number) for study in STUDIES}:
        raise InputError(f"--table {min(unknown)}: the tables are 1 to {len(STUDIES)}")
    studies = [study for study in STUDIES if not tables or str(study.number) in tables]
    evaluation = Evaluation("study", **shared)
    dataset = evaluation.open()
    spectral = [video for video in dataset.videos if video.spectral]
    if plain := [video.name for video in dataset.videos if not video.spectral]:
        fate = "left out" if spectral else "every selection is the same"
        evaluation.note(f"{fate}, with no bands to choose from: {some(plain)}")
        dataset = replace(dataset, videos=spectral or dataset.videos)
    if dataset.videos[0].entry.path is None:
        evaluation.note("there are no frames, so only others' results are scored")
    if warning := caveat(dataset.videos):
        evaluation.note(warning)

    others = evaluation.read_others(dataset)
    wanted = (line.contender(evaluation.leak) for study in studies for line in study.lines)
    ours = evaluation.run(dataset, list(filter(None, wanted)), [study.folder for study in studies])
    protocol = evaluation.protocol or dataset.protocol
    sections = [
        study.section(ours, others, dataset.videos, protocol, evaluation.leak) for study in studies
    ]
    rows = (standing.results for one in sections for standing in one.comparison.standings)
    if absent := [one.label for one in rows if not (one.settings or one.boxes or one.failures)]:
        evaluation.note(f"give --others a folder of results for each of {some(absent, 9)}")
    facts = {section.folder: records(section) for section in sections}
    evaluation.report(
        f"The paper's tables on {dataset.name}",
        sections,
        {"dataset": dataset.name, "protocol": protocol, **facts},
    )
