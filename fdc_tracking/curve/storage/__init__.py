"""A curve as files, and back."""

from fdc_tracking.curve.storage.files import (
    ALL_FILES,
    DESCRIPTION_FILE,
    SCORES_FILE,
    read_curve_files,
    write_curve_files,
)

__all__ = ["ALL_FILES", "DESCRIPTION_FILE", "SCORES_FILE", "read_curve_files", "write_curve_files"]
