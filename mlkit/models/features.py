"""Every source, prepared for its kind and set side by side."""

import numpy as np
import pandas as pd

from mlkit.models.sources import Source


class Features:
    """Each source's preparation, learned from training rows and applied to new ones."""

    def __init__(self, sources: list[Source], scaled: bool = True) -> None:
        self.preparations = [source.preparation(scaled) for source in sources]
        self.columns = {source.name: source.features for source in sources}

    def learn(self, sources: list[Source]) -> np.ndarray:
        """Fit the preparations, and return the prepared training rows."""
        pairs = zip(self.preparations, sources, strict=True)
        return _side_by_side([preparation.learn(source.values) for preparation, source in pairs])

    def apply(self, sources: list[Source]) -> np.ndarray:
        """Prepare new rows."""
        pairs = zip(self.preparations, sources, strict=True)
        return _side_by_side([preparation.apply(source.values) for preparation, source in pairs])

    @property
    def names(self) -> pd.Index:
        """The column of X behind each prepared feature."""
        pairs = zip(self.columns.values(), self.preparations, strict=True)
        first, *rest = (columns[preparation.origin] for columns, preparation in pairs)
        return first.append(rest)

    @property
    def owners(self) -> np.ndarray:
        """The source of each prepared feature."""
        return np.repeat(list(self.columns), [len(p.origin) for p in self.preparations])

    @property
    def levels(self) -> np.ndarray:
        """The code of the level that each prepared feature flags; NaN if it is a number."""
        return np.concatenate([preparation.levels for preparation in self.preparations])


def _side_by_side(parts: list[np.ndarray]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.hstack(parts)
