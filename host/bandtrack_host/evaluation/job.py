"""One tracker on one video: the unit of work, wherever it runs. It reads, and writes nothing."""

import traceback
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bandtrack.errors import BandtrackError, InputError
from bandtrack.sequences import Sequence
from bandtrack.sequences.truth import truth_digest
from bandtrack_host.evaluation.contender import Contender
from bandtrack_host.evaluation.dataset import Reading, Video, fingerprint
from bandtrack_host.running.run import Run, run_tracker


@dataclass
class Outcome:
    """The run so far, what the record should say of it, and why it stopped if it failed."""

    run: Run = field(default_factory=Run)
    facts: dict[str, Any] = field(default_factory=dict)
    error: str | None = None


@dataclass(frozen=True, eq=False)
class Job:
    contender: Contender
    video: Video
    reading: Reading
    settings: dict[str, Any]

    def open(self) -> Sequence:
        entry = self.video.entry
        if not self.contender.false_colour:
            return self.reading.open(entry)
        plain = Reading(frames=self.reading.frames)
        sequence = plain.open(replace(entry, path=entry.false_colour))
        if len(sequence) != self.video.frames:
            raise InputError(
                f"{entry.false_colour} has {len(sequence)} frames, not {self.video.frames}"
            )
        return sequence

    def perform(self, outcome: Outcome | None = None) -> Outcome:
        """Track the video. Pass `outcome` to keep the boxes so far through an interruption."""
        outcome = outcome or Outcome()
        try:
            if self.contender.settings(self.reading) != self.settings:
                raise BandtrackError(
                    "the worker has other code than this command: install the same"
                )
            sequence, choice = self.open(), self.contender.choice
            data = fingerprint(sequence)
            # Decoding on other threads would slow the tracker that is being timed.
            run = run_tracker(choice, sequence, decoders=0, into=outcome.run)
            outcome.facts = {
                "sequence": self.video.name,
                "sensor": sequence.sensor and str(sequence.sensor),
                "first_frame": sequence.indices[0] + 1,
                "frames": len(sequence),
                "size": sequence.shape[1::-1],
                "truth": truth_digest(sequence.truth_file),
                "data": data,
                "bands": list(run.bands),
                "fps": run.fps,
                **run.fabric,
            }
        except (BandtrackError, OSError) as error:
            outcome.error = str(error)
        except (Exception, SystemExit) as error:  # A user's tracker may raise anything.
            place = traceback.extract_tb(error.__traceback__)[-1]
            outcome.error = f"{error!r} at {Path(place.filename).name}, line {place.lineno}"
        return outcome
