"""The workspace and the saved track's file, as a C header."""

from bandtrack.fixed.config import CoreConfig
from bandtrack_firmware import registers, saved_track, workspace
from bandtrack_firmware.workspace import LINE_WORDS, Member

_C_TYPES = {"<u4": "uint32_t", "<i4": "int32_t", "<f4": "float"}


def c_workspace(config: CoreConfig) -> str:
    constants = {
        "IDENTITY": (registers.IDENTITY, "What the register of this name holds"),
        "DIGEST": (config.digest, "Likewise"),
        "LAYOUT": (workspace.LAYOUT_DIGEST, "Likewise"),
        "HOST_JOB_AT": (workspace.HOST_JOB, "A bandtrack_job, in bytes from the workspace's start"),
        "CAMERA_JOB_AT": (workspace.CAMERA_JOB, "Another, for each frame of the video input"),
        "QUEUE_AT": (workspace.QUEUE, "An array of bandtrack_result"),
        "QUEUE_ENTRIES": (workspace.QUEUE_ENTRIES, "Its length"),
        "SLOTS_AT": (workspace.SLOTS, "A slot for each target"),
        "SLOT_BYTES": (workspace.Slot.of(config).size, "The size of each"),
        "MAX_TARGETS": (workspace.MAX_TARGETS, "The most slots"),
        "FROM_CAMERA": (workspace.FROM_CAMERA, "In a result's flags"),
        "SATURATED": (workspace.SATURATED, "Likewise"),
        "RING_FRAMES": (registers.RING_FRAMES, "In the camera's ring"),
        "TRACK_MAGIC": (saved_track.MAGIC, "A saved track is a bandtrack_track, then a slot"),
        "TRACK_FORMAT": (saved_track.FORMAT, "Its version"),
    }
    lines = [
        "/* The memory that bandtrack shares with a little-endian host. Generated: do not edit. */",
        "#ifndef BANDTRACK_WORKSPACE_H",
        "#define BANDTRACK_WORKSPACE_H",
        "",
        "#include <stdint.h>",
        "",
        *(f"#define BANDTRACK_{n} 0x{word:X}u /* {doc} */" for n, (word, doc) in constants.items()),
        *_struct("job", workspace.JOB),
        *_struct("result", workspace.RESULT),
        *_struct("track", saved_track.HEADER),
    ]
    return "\n".join([*lines, "", "#endif", ""])


def _struct(name: str, members: dict[str, Member]) -> list[str]:
    lines = [f"    {_C_TYPES[kind]} {key}; /* {doc} */" for key, (doc, kind) in members.items()]
    if spare := LINE_WORDS - len(members):
        lines.append(f"    uint32_t reserved[{spare}];")
    return ["", f"struct bandtrack_{name} {{", *lines, "};"]
