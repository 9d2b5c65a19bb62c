"""What the driver asks of its workers, wherever they are."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from consist.records.versions import Unlike

if TYPE_CHECKING:
    from consist.experiment.tasks import Outcome, Task


@dataclass
class Workers:
    """The operations and limits that a thread, local processes and a Dask cluster all offer. Memory is in bytes."""

    submit: Callable[["Task"], "Future[Any]"]
    slots: Callable[[], int]  # tasks that can run at once
    memory: float  # for all of them together
    largest: float  # for one task, with its worker
    collect: Callable[["Future[Any]"], list["Outcome"]] = Future.result
    compiling: Callable[[], bool] = lambda: False
    warm_up: Callable[..., None] = lambda *modules: None  # has idle workers import these modules
    map: Callable[..., Any] = map  # like the builtin, for work other than replicates
    unlike: Unlike = field(default_factory=dict)  # grows as workers join
