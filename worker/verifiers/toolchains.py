"""Which toolchains the workers have.

A verdict's key names no toolchain, since any worker may ask for a build and any other run it. The
result names the one that it came from, and counts for as long as a worker has that one.
"""

from mikado.model.verdict import BuildResult
from worker.services import Services


def publish(services: Services) -> None:
    if toolchains := services.builder.toolchains():
        services.store.toolchains(services.name).set(toolchains)


def is_current(services: Services, result: BuildResult, image: str | None) -> bool:
    store = services.store
    # A worker whose engine is down cannot tell, and could not build anew either.
    if not result.toolchain or services.builder.toolchain(image) in (None, result.toolchain):
        return True
    return any(
        result.toolchain in (store.toolchains(name).get() or ())
        for name, report in store.workers().all().items()
        if report.is_alive and name != services.name
    )
