"""`derivations list`."""


def command() -> None:
    """List the catalogue's models, which `derive`, `verify` and `fit` take by name."""
    from derivations.models.catalogue import ENTRIES, SCHEME_CATALOGUE

    width = max(map(len, ENTRIES))
    for name, entry in ENTRIES.items():
        methods = SCHEME_CATALOGUE[name].methods if name in SCHEME_CATALOGUE else ()
        print(f"{name:<{width}}  {entry.title}" + f" ({', '.join(methods)})" * bool(methods))
