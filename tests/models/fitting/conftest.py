from types import SimpleNamespace

import pytest

from derivations.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs `derivations fit` on a table, and on a catalogue name or the text of a model."""
    monkeypatch.chdir(tmp_path)

    def run(model, table, *options):
        if "~" in model:
            (tmp_path / "own.model").write_text(model)
        (tmp_path / "data.csv").write_text(table)
        with pytest.raises(SystemExit) as leaving:
            main(["fit", "own.model" if "~" in model else model, "data.csv", *options])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=leaving.value.code, out=out, err=err)

    return run
