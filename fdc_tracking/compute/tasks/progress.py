"""A progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fdc_tracking.redaction import redact

Progress = Callable[[int, int], object]  # is told how many cells are done, and of how many


@contextmanager
def progress_bar(label: str, *, fleeting: bool = False) -> Iterator[Progress]:
    """With the time left. A ``fleeting`` one is for terminals alone, and leaves no trace."""
    from rich import progress as bars
    from rich.console import Console
    from rich.markup import escape

    # A notebook redraws a line as a terminal does. rich's own way there needs ipywidgets.
    in_notebook = Console().is_jupyter and not fleeting
    terminal = Console(stderr=True, force_jupyter=False, force_terminal=in_notebook or None)
    with bars.Progress(
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
        console=terminal,
        transient=fleeting,
        redirect_stdout=False,
        disable=fleeting and not terminal.is_terminal,
    ) as bar:
        task = bar.add_task(escape(redact(label)), total=None)

        def show(done: int, total: int) -> None:
            if bar.tasks[0].total is None:  # work that was inherited says nothing of the pace
                bar.reset(task, total=total, completed=done)
            bar.update(task, completed=done, total=total)

        yield show
