import pytest

from derivations.errors import InputError
from derivations.files import read_text, replace_file


@pytest.mark.parametrize("data", [b"a\nb\n", b"\xef\xbb\xbfa\r\nb\r\n", b"a\rb\r"])
def test_marks_and_line_ends_change_nothing(data, tmp_path):
    (tmp_path / "a").write_bytes(data)
    assert read_text(tmp_path / "a", limit=20) == "a\nb\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\0", "a: the file is binary"),
        ("x".encode("utf-16"), "UTF-16"),
        ("one\ncafé".encode("latin-1"), "a:2: the file is not UTF-8"),
        (b"x" * 21, "size limit"),
    ],
)
def test_what_is_not_text_is_refused(data, cause, tmp_path):
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path / "a", limit=20)


def test_replacing_keeps_the_mode_and_the_link_and_leaves_no_draft(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    replace_file(link, "μ")
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == ("μ".encode(), 0o640)
    assert link.is_symlink()
    assert sorted(tmp_path.iterdir()) == [link, real]


@pytest.mark.parametrize("name", ["missing/out.html", "folder"])
def test_a_failed_write_names_the_file_and_leaves_nothing(name, tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(InputError, match=f"cannot write .*{name}"):
        replace_file(tmp_path / name, "new")
    assert list(tmp_path.rglob("*")) == [tmp_path / "folder"]
