"""A Dask cluster: reaching it, and noticing when it has no workers left."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pilotage.errors import InputError

LOST = "the cluster's scheduler was lost"
_CONNECT_S = 15


@contextmanager
def connected(client: Any, address: str | None) -> Iterator[Any]:
    """The Dask client that was given, or else one for the address, or else None."""
    if client is not None and not hasattr(client, "get_executor"):
        raise InputError(
            f"client must be a Dask client, not {type(client).__name__}; give an address as "
            "scheduler"
        )
    if client is not None or address is None:
        yield client
        return
    try:
        from distributed import Client

        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except ImportError:
        raise InputError("a scheduler needs Dask: install the extra named 'cluster'") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the scheduler at {address}: {error}") from None
    with client:
        yield client


class Workers:
    """Counts a cluster's threads, and gives up once it has had none for ``patience`` seconds."""

    def __init__(self, client: Any, patience: float) -> None:
        self._client, self._patience = client, patience
        self._gone_since: float | None = None

    def threads(self) -> int:
        """The number of threads that could take a task now."""
        try:
            count = sum(self._client.nthreads().values())
        except Exception as error:  # which one depends on how far the client has closed
            raise ConnectionError(LOST) from error
        if count:
            self._gone_since = None
        elif self._gone_since is None:
            self._gone_since = time.monotonic()
            print(
                f"The cluster has no workers. Waiting up to {self._patience:g} s for one "
                "(the setting worker_wait).",
                file=sys.stderr,
            )
        elif time.monotonic() - self._gone_since > self._patience:
            raise ConnectionError(f"the cluster has had no workers for {self._patience:g} s")
        return count
