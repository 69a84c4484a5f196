"""`Study`: tables and metadata, cleaned and joined, and the checks on them and on new samples."""

from mlkit.study.study import Study

__all__ = ["Study"]
