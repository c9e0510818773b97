"""Settings: where the work runs. None of them changes a result."""

from pydantic import NonNegativeFloat, PositiveInt

from pilotage.settings.base import Section


class RunSettings(Section):
    """Where the work runs. None of these changes a result."""

    jobs: PositiveInt | None = None
    """Cores to use. Default: all that are available to the process."""
    scheduler: str | None = None
    """Address of a Dask scheduler to run the work on."""
    worker_wait: NonNegativeFloat = 600
    """Seconds to wait while a cluster has no workers, before the run stops."""
    progress: bool = True
    """Show a progress bar."""
