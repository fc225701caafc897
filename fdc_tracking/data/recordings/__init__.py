"""From recordings to rows: windows and bins, lags, and several files."""
