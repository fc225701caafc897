"""A fitted model without the passwords and keys that it was given."""

import copy
import pickle
from types import FunctionType, ModuleType
from typing import Any

from fdc_tracking.errors import ConfigError
from fdc_tracking.redaction import is_secret, known_secrets, redact


def without_secrets(model: Any) -> tuple[Any, list[str]]:
    """A copy in which each secret is None, and the names of the attributes that held one."""
    blanker = _Blanker()
    blanked = blanker.blank(copy.deepcopy(model), "")
    # Pickling reaches what the walk may have missed. Its output is only searched.
    secrets = known_secrets()
    contents = pickle.dumps(blanked) if secrets else b""
    if any(secret.encode(errors="replace") in contents for secret in secrets):
        raise ConfigError(
            "the fitted model holds a secret that cannot be taken out, so it is not saved. "
            "Let the model read its secret from the environment, or remove refit."
        )
    return blanked, sorted(blanker.names)


class _Blanker:
    def __init__(self) -> None:
        self.names: set[str] = set()
        self._seen: set[int] = set()

    def blank(self, value: Any, name: object, attribute: str = "") -> Any:
        if isinstance(value, str | bytes | int | float):
            return self._of_leaf(value, name, attribute)
        if type(value) in (list, tuple):
            return type(value)(self.blank(item, name, attribute) for item in value)
        is_code = isinstance(value, type | FunctionType | ModuleType)
        if not is_code and id(value) not in self._seen:
            self._seen.add(id(value))
            for key, item in list(value.items()) if isinstance(value, dict) else ():
                value[key] = self.blank(item, key, attribute)
            for key, item in list(getattr(value, "__dict__", {}).items()):
                value.__dict__[key] = self.blank(item, key, key)
        return value

    def _of_leaf(self, value: Any, name: object, attribute: str) -> Any:
        if is_secret(name, value) or str(value) in known_secrets():
            self.names.add(attribute)
            return None
        if isinstance(value, str) and redact(value) != value:
            self.names.add(attribute)
            return redact(value)
        return value
