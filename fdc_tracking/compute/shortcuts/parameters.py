"""Which settings of an estimator a shortcut understands."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

from fdc_tracking.compute.estimators import Estimator
from fdc_tracking.compute.shortcuts.declined import Declined

Rule = Callable[[Any], bool]
Rules = Mapping[str, Rule]


def positive(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) < math.inf


def fraction(value: Any) -> bool:
    return positive(value) and value <= 1


def count(value: Any) -> bool:
    return isinstance(value, Integral) and positive(value)


def seed(value: Any) -> bool:
    return isinstance(value, Integral) and 0 <= int(value) < 2**32


def one_of(*choices: Any) -> Rule:
    return lambda value: any(type(value) is type(c) and value == c for c in choices)


def either(*rules: Rule) -> Rule:
    return lambda value: any(rule(value) for rule in rules)


flag = one_of(True, False)


def refuse_unknown_settings(estimator: Estimator, rules: Rules) -> None:
    """Every parameter must be at its default, or at a value that its rule accepts."""
    defaults = type(estimator)().get_params(deep=False)
    for name, value in estimator.get_params(deep=False).items():
        default = defaults[name]
        # NaN, the imputer's default, does not equal itself.
        is_default = one_of(default)(value) or repr(value) == repr(default) == "nan"
        if not is_default and not (name in rules and rules[name](value)):
            setting = " ".join(f"{name}={value!r}".split())
            raise Declined(f"no shortcut serves {type(estimator).__name__} with {setting}")
