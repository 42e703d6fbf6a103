"""What systems leave behind in a folder of photos."""

from pathlib import Path

LITTER = {"thumbs.db", "desktop.ini", "__macosx", "lost+found"}
LITTER |= {"$recycle.bin", "recycler", "system volume information", "network trash folder", "temporary items"}
LITTER |= {"@eadir", "@tmp", "#recycle", "#snapshot", "@recycle", "@recently-snapshot", "~snapshot"}
"""The names that desktops, archivers and disks leave behind, and network shares by Synology, QNAP and NetApp."""


def is_litter(path: Path) -> bool:
    return path.name.startswith(".") or path.name.lower() in LITTER
