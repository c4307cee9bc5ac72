"""`pytest --derivations PATH`. Every run of pytest loads this file, so it imports little."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("derivations").addoption(
        "--derivations",
        action="append",
        default=[],
        metavar="PATH",
        help="also check the derivations in a file or folder, as one test for each document",
    )


@pytest.hookimpl(tryfirst=True)  # before -k and -m select among the tests
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    if paths := session.config.getoption("derivations"):
        from derivations.checking.runner.pytest_items import collect

        items += collect(session, paths)
