"""What an attempt did to the declarations of the files that it changed."""

from mikado.changes.change import Change, Difference, Kind
from mikado.changes.detection import detect
from mikado.changes.versions import Edit, read_edits

__all__ = ["Change", "Difference", "Edit", "Kind", "detect", "read_edits"]
