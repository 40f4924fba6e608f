"""The three ways in which a frame can end: the target is followed, missed, or found elsewhere."""

from bandtrack.pipeline.engine import Measurement
from bandtrack.tracker import Result
from bandtrack.trackers.fast.confidence import Scores, trust_in
from bandtrack.trackers.fast.exposure import Exposure
from bandtrack.trackers.fast.motion import Motion, Window
from bandtrack.trackers.fast.search import Search
from bandtrack.trackers.fast.settings import Settings
from bandtrack.trackers.fast.state import Track

IDENTITY_RATE = 0.5
USUAL_IDENTITY_RATE = 0.02
STEADY_IDENTITY = 0.7  # of the usual one
LEAST_IDENTITY = 0.1  # under which its changes are noise
CONFIDENCE_RATE = 0.4
CONFIDENCE_DECAY = 0.5  # in each frame without a match
GOOD_TRUST = 0.8
# An age counts from _OLD to twice that, over and over, so that single precision can hold it.
_OLD = 1 << 20
NEAR = 3.0  # target sizes from the last good place


def discounted(track: Track, scores: Scores, settings: Settings) -> Scores:
    """A sudden fall of identity counts against the match: the template may hold an occluder."""
    fall = STEADY_IDENTITY - scores.identity / max(track.usual_identity, LEAST_IDENTITY)
    if track.lost_frames or fall <= 0:
        return scores
    return scores._replace(match=scores.match - settings.identity_weight * fall)


def needed_match(track: Track, at_first: float, settings: Settings) -> float:
    """The longer a target has been lost, the more chances other things have had to pass for it."""
    return min(at_first + settings.wariness * track.lost_frames, settings.refound)


def passes(track: Track, place: Window, scores: Scores, settings: Settings) -> bool:
    """Whether a candidate may be the target."""
    if not track.lost_frames:
        return scores.identity >= max(settings.takeover, track.identity + settings.takeover_lead)
    if scores.identity >= settings.recognised:
        return True
    near = track.search.origin.is_within(NEAR, track.motion.bounds.footprint, place)
    at_first = settings.refound_near if near else settings.refound
    return scores.match >= needed_match(track, at_first, settings)


def followed(
    track: Track,
    place: Window,
    exposure: Exposure,
    found: Measurement,
    scores: Scores,
    settings: Settings,
) -> Track:
    trust = trust_in(scores.match, settings)
    motion = track.motion.moved(place).resized(found, trust, settings)
    identity = _towards(track.identity, scores.identity, IDENTITY_RATE)
    usual_identity = _towards(track.usual_identity, scores.identity, USUAL_IDENTITY_RATE)
    good = trust > GOOD_TRUST and identity >= max(settings.doubted, settings.good * usual_identity)
    search, poor_frames = track.search, 0 if good else track.poor_frames + 1
    if good:
        search = Search(motion.window(ahead=0), sweep=search.sweep)
    elif poor_frames > settings.patience and track.result.confidence >= settings.suspect:
        search = search._replace(origin=motion.window(ahead=0))

    confidence = _towards(track.result.confidence, scores.confidence, CONFIDENCE_RATE)
    return Track(
        motion=motion,
        exposure=exposure,
        baseline=track.baseline.after(found.peak, trust, settings),
        search=search,
        result=_reported(track, motion, confidence, settings),
        contrast=track.contrast.after(found, track.baseline, trust, settings),
        candidate=None if track.lost_frames else track.candidate,
        identity=identity,
        usual_identity=usual_identity,
        age=_older(track.age),
        poor_frames=poor_frames,
        trust=trust,
    )


def missed(track: Track) -> Track:
    """Nothing moves, and nothing is learnt."""
    return track._replace(
        result=Result(track.result.box, CONFIDENCE_DECAY * track.result.confidence, False),
        lost_frames=track.lost_frames + 1,
        trust=0.0,
        jumped=False,
    )


def taken_over(
    track: Track, place: Window, light: float, scores: Scores, settings: Settings
) -> Track:
    """The track goes to a candidate. If it had been on the wrong thing, it soon forgets that."""
    motion = track.motion.restarted(place)
    wrong = not track.lost_frames or scores.match < settings.refound_near
    baseline = track.baseline
    if wrong:
        baseline = baseline._replace(usual_peak=settings.first_peak * baseline.first_peak)
    return track._replace(
        motion=motion,
        exposure=track.exposure.elsewhere(light),
        baseline=baseline,
        search=track.search._replace(origin=place),
        result=_reported(track, motion, scores.confidence, settings),
        candidate=None,
        identity=scores.identity,
        age=_older(track.age),
        lost_frames=0,
        trust=1.0 if wrong else trust_in(scores.match, settings),
        jumped=wrong,
    )


def _reported(track: Track, motion: Motion, confidence: float, settings: Settings) -> Result:
    """A box that is too unsure to count as found gives way to the last one that did."""
    is_found = confidence >= settings.found
    return Result(motion.box if is_found else track.result.box, confidence, is_found)


def _older(age: int) -> int:
    return age + 1 if age < 2 * _OLD else _OLD + 1


def _towards(value: float, goal: float, rate: float) -> float:
    return value + rate * (goal - value)
