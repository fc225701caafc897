"""Run with ``python -m benchmarks.answers``, or name the parts to run.

Every curve is computed afresh from its own seed, on one core.
"""

import sys

from benchmarks.answers.coverage import coverage, gains
from benchmarks.answers.drift import drift
from benchmarks.answers.populations import areas, courses, pools, pseudo
from benchmarks.answers.real import forecasts, kept, outage, shuffled
from benchmarks.answers.shuffles import chance
from benchmarks.answers.verdicts import verdicts

SIMULATED = (coverage, gains, drift, verdicts, chance, pseudo, pools, courses, areas)
PARTS = {part.__name__: part for part in (*SIMULATED, kept, forecasts, shuffled, outage)}

chosen = sys.argv[1:] or list(PARTS)
if not set(chosen) <= set(PARTS):
    sys.exit(f"The parts are {', '.join(PARTS)}.")
for name in chosen:
    PARTS[name]()
