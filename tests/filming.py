"""A camera on the simulated board, and the fixed model that checks what the core makes of it."""

from bandtrack import create_tracker
from bandtrack_host import FpgaCameraTracker
from bandtrack_sim.video import video_beats


class Filming:
    """`frames` has all that were sent. Each target has a fixed tracker, which sees those served."""

    def __init__(self, board, bus, like, samples_per_beat=4, timeout=0.01, **options):
        self.bus, self.frames, self.models, self.served = bus, [], {}, []
        self._config, self._options, self._samples = board.core, options, samples_per_beat
        video = {"samples_per_beat": samples_per_beat, "timeout": timeout}
        self.camera = FpgaCameraTracker(like.shape, like.dtype, board, bus=bus, **video, **options)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.camera.close()

    def send(self, frame, pause=0, spoil=lambda beats: beats):
        self.frames.append(frame)
        self.bus.film(spoil(video_beats(frame, self._samples, pause)))

    def snapshot(self):
        number, pixels = self.camera.snapshot()
        assert pixels.dtype == self.frames[0].dtype and (pixels == self.frames[number - 1]).all()
        return pixels

    def add(self, pixels, box):
        number = self.camera.add(pixels, box)
        self.models[number] = create_tracker(
            "fast", "fixed", config=self._config, select_frames=1, **self._options
        )
        self.models[number].init(pixels, box)
        return number

    def read(self):
        frame, results = self.camera.read()
        assert results == {n: self.models[n].update(self.frames[frame - 1]) for n in results}, frame
        assert frame > max(self.served, default=0)
        self.served.append(frame)
        return results
