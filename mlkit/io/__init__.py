"""Read researchers' own files into a `Study`."""

from mlkit.io.config import StudyConfig, read_config
from mlkit.io.feature_tables import read_table
from mlkit.io.sample_sheets import read_metadata
from mlkit.io.studies import read_external, read_new_samples, read_study, read_validation
from mlkit.io.summary import report

__all__ = [
    "StudyConfig",
    "read_config",
    "read_external",
    "read_metadata",
    "read_new_samples",
    "read_study",
    "read_table",
    "read_validation",
    "report",
]
