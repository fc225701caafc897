"""Every place where Hydra has to be worked around, each with its reason."""

import argparse
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import (
    AbstractContextManager,
    ExitStack,
    contextmanager,
    redirect_stderr,
    redirect_stdout,
    suppress,
)
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from fdc_tracking.process import EditedStream, environment
from fdc_tracking.redaction import learn_secrets, redact

# Given as overrides, so that they also hold under a user's own primary config.
STANDING_OVERRIDES = {
    "++hydra.callbacks.fdc._target_": f"{__name__}.OpenParent",
    "hydra.output_subdir": "null",  # Hydra's copy of the config would keep any password
    "hydra/job_logging": "none",  # run.log is the one log
    "hydra/hydra_logging": "none",
}
# Sweepers take what a job returns for a loss, and ours is a score. Optuna's would also give up at
# the first job that fails.
SWEEPER_DEFAULTS: dict[str, dict[str, Any]] = {
    "optuna": {"direction": "maximize", "max_failure_rate": 1.0},
    "nevergrad": {"optim.maximize": True},
    "ax": {"ax_config.experiment.minimize": False, "ax_config.early_stop.minimize": False},
}


def run_hydra(
    task: Callable[[DictConfig], Any], configs: str, argv: list[str], variables: Mapping[str, str]
) -> None:
    """Call ``hydra.main``, which reads only the process's own arguments and environment."""
    prints_config = any(word.startswith(("--cfg", "--info")) for word in argv)
    _set_sweeper_defaults()
    with (
        _replaced(sys, "argv", argv),
        # Otherwise Hydra prints an exception and exits, and we could not explain it.
        environment({**variables, "HYDRA_FULL_ERROR": "1"}),
        redirect_stderr(EditedStream(sys.stderr, _without_echo)),
        redirect_stdout(EditedStream(sys.stdout, _learning_secrets if prints_config else str)),
        _help_that_argparse_takes(),
        _parent_closed_whatever_happens(),
    ):
        try:
            hydra.main(configs, "config", version_base="1.3")(task)()
        except SystemExit as ending:  # Hydra's way to end its help
            if ending.code:
                raise


def with_users_config_first(options: Mapping[str, str | None]) -> dict[str, str | None]:
    """Make ``--config-dir`` the primary folder if our config.yaml would hide the one there."""
    name, folder = options.get("--config-name"), options.get("--config-dir")
    is_hidden = name and folder and Path(name).stem == "config"
    if not (is_hidden and Path(str(folder), "config.yaml").is_file()):
        return dict(options)
    return {k: v for k, v in options.items() if k != "--config-dir"} | {"--config-path": folder}


def _set_sweeper_defaults() -> None:
    """Change the installed sweepers' own configs, so that whatever a user sets still wins."""
    Plugins.instance()  # which has each plugin store its config
    store, group = ConfigStore.instance(), "hydra/sweeper"
    for name, defaults in SWEEPER_DEFAULTS.items():
        if f"{name}.yaml" in store.list(group):
            stored = store.load(f"{group}/{name}.yaml")
            for key, value in defaults.items():
                if OmegaConf.select(stored.node, key) is not None:  # an older release may lack it
                    OmegaConf.update(stored.node, key, value)
            store.store(name, stored.node, group, stored.package, stored.provider)


def _without_echo(text: str) -> str:
    """Drop Hydra's echo of a failed job's overrides, which cannot be turned off."""
    return "" if text.startswith("Error executing job with overrides") else text


def _learning_secrets(text: str) -> str:
    """Redact a config that Hydra prints, whose text is the first that we see of it."""
    with suppress(yaml.YAMLError):
        learn_secrets(yaml.safe_load(text))
    return redact(text)


def _help_that_argparse_takes() -> AbstractContextManager[Any]:
    """Replace Hydra 1.3's one help text that is no string, which Python 3.14 refuses."""
    plain = argparse.ArgumentParser.add_argument

    def add_argument(parser: argparse.ArgumentParser, *names: Any, **options: Any) -> Any:
        if not isinstance(options.get("help", ""), str | None):
            options["help"] = "Install or uninstall shell completion"
        return plain(parser, *names, **options)

    needed = sys.version_info >= (3, 14)
    return _replaced(argparse.ArgumentParser, "add_argument", add_argument if needed else plain)


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


class Escape(BaseException):
    """An error on its way out of a callback or a job, where Hydra would catch it and go on."""


_stacks: list[ExitStack] = []


@contextmanager
def _parent_closed_whatever_happens() -> Iterator[None]:
    """Close the parent run at the end. Hydra skips ``on_multirun_end`` once a job has failed."""
    with ExitStack() as stack:
        _stacks.append(stack)
        try:
            yield
        except Escape as escape:
            raise escape.args[0] from None
        finally:
            _stacks.pop()


class OpenParent(Callback):
    """Open the parent run. Only Hydra knows of a multirun, since a preset can make one."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        try:
            from fdc_tracking.app.hydra.multirun import around_multirun

            _stacks[-1].enter_context(around_multirun(config))
        except Exception as error:
            raise Escape(error) from None
