"""Plain functions on arrays, each with its objective and its source."""
