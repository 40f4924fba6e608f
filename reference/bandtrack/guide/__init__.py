"""Guides: slow detectors or trackers that look now and then, and steer `fast`."""

from bandtrack.guide.protocol import Answer, Guide, GuideSource, Looker

__all__ = ["Answer", "Guide", "GuideSource", "Looker"]
