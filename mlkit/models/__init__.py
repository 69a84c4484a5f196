"""scikit-learn estimators: each prepares its features, tunes and calibrates within `fit`."""
