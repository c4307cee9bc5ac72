"""`derivations list`."""


def command() -> None:
    """List the catalogue's models, which `derive`, `verify` and `fit` take by name."""
    from derivations.models.catalogue import CATALOGUE

    width = max(map(len, CATALOGUE))
    for name, entry in CATALOGUE.items():
        print(f"{name:<{width}}  {entry.title}")
