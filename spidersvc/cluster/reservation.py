"""The one function that Dask runs. The scheduler imports this module too."""

from distributed import get_worker


async def hold_place(topic: str, reservation: str) -> None:
    """Tell the service which worker the reservation has got, and last as long as its part runs."""
    await get_worker().hold_place(topic, reservation)  # type: ignore[attr-defined]
