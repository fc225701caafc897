"""Results that a notebook shows as their sentence, plot and table."""

from typing import Any


class Displayed:
    def _repr_html_(self: Any) -> str:
        # The one import that runs up the layers: IPython asks the value itself.
        from fdc_tracking.report.notebook import as_html

        return as_html(self)
