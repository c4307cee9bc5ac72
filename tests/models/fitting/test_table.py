import numpy as np
import pytest

from derivations.errors import InputError
from derivations.models.fitting.table import Source
from derivations.models.fitting.table.columns import Wanted

X = [Wanted("x")]
VALUES = [1.5, -2.25, 1234.5]


@pytest.fixture
def read(tmp_path):
    def read(text, wanted=X, columns=(), mark=None, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return Source(path, mark, **options).read(wanted, columns)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "x\n1.5\n-2.25\n1234.5\n",
        "\ufeffx\r\n1.5\r\n-2.25\r\n1234.5",
        "x\r1.5\r-2.25\r1234.5\r",
        "1.5\n-2.25\n1234.5\n",
        "height\n1.5\n-2.25\n1234.5\n",
        "id;x\n1;1,5\n2;-2,25\n3;1234,5\n",
        "id;x\n1;1.5\n2;-2.25\n3;1234.5\n",
        "x;\n1,5;\n-2,25;\n1.234,5;\n",
        "x\n1,5\n-2,25\n1234,5\n",
        "Heights\n\nheight\n1,5\n-2,25\n1234,5\n",
        '"1,5"\n"-2,25"\n"1234,5"\n',
        "sep=;\nid;x\n1;1,5\n2;-2,25\n3;1 234,5\n",
        "id\tx\n1\t1,5\n2\t−2,25\n3\t1\u00a0234,5\n",
        "id   x\n 1  1.5\n 2 -2.25\n 3 1234.5\n",
        'id,x\n1,"1.5"\n2,"-2.25"\n3,"1,234.5"\n',
        "Survey, spring,2024\n,,\nid, X ,note\n1, 1.5,a\n2, -2.25 ,b\n3,1.2345E+03,\n,,\n\n",
        "Survey of 2024\nname,height\nAnn,1.5\nBo,-2.25\nCy,1234.5\n",
        "Survey of 2024\nAnn,1.5\nBo,-2.25\nCy,1234.5\n",
        'name,x\n"a;b\nc",1.5\n"d;e",-2.25\n"f;g",1234.5\n',
        ",height\n0,1.5\n1,-2.25\n2,1234.5\n",
        "Survey\nYear,2024\nRows,3\n\nname,height\nAnn,1.5\nBo,-2.25\nCy,1234.5\n",
        "Year,2024\nid,x\n1,1.5\n2,-2.25\n3,1234.5\n",
        "x\n１．５\n－２．２５\n１２３４．５\n",
        "# from the lab\nx\n\n1.5\n\n-2.25\n1234.5\n",
    ],
)
def test_a_table_as_people_save_it(read, text):
    assert read(text).data["x"].tolist() == VALUES


def test_decimal_commas_without_a_header(read):
    assert read("1,5\n2,05\n").data["x"].tolist() == [1.5, 2.05]
    assert read("1,5\n2,25\n", mark=",").data["x"].tolist() == [1.5, 2.25]
    assert read("1,5\n2,25\n", columns=["2"]).data["x"].tolist() == [5, 25]


@pytest.mark.parametrize(("mark", "expected"), [(",", 1.234), (".", 1234)])
def test_the_user_settles_an_ambiguous_mark(read, mark, expected):
    assert read('x\n"1,234"\n', mark=mark).data["x"].tolist() == [expected]


def test_other_columns_show_the_decimal_mark(read):
    assert read("y;x\n1,5;2.000\n2,25;3.500\n").data["x"].tolist() == [2000, 3500]
    assert read('y,x\n1.5,"2,000"\n2.25,"3,500"\n').data["x"].tolist() == [2000, 3500]


@pytest.mark.parametrize(
    ("text", "doubt", "settled"),
    [
        ("id;x\n1;1.234\n2;2.345\n", "1.234 in column `x` as a fraction", {"mark": "."}),
        ("Survey\nheight\n2\n3\n", "row 2 (`height`) for the header", {"columns": ["height"]}),
        ("name,2024\na,2.5\nb,4.5\n", "took 2024 for data", {"columns": ["2024"]}),
    ],
)
def test_a_guess_is_said_aloud_until_an_option_settles_it(read, text, doubt, settled):
    assert doubt in read(text).doubts[0]
    table = read(text, **settled)
    assert (table.doubts, len(table.data["x"])) == ([], 2)


def test_numbers_above_the_header_are_not_lost_in_silence(read):
    assert "left out the numbers above" in read("170\nx\n165\n160\n").doubts[0]
    with pytest.raises(InputError, match="no column `2`"):
        read("h\n5\n2\n7\n", columns=["2"])


@pytest.mark.parametrize(
    "text", ["x\nTRUE\nFALSE\ntrue\n", "name,won\na,yes\nb,No\nc,yes\n", "yes\nno\nYes\n"]
)
def test_zeros_and_ones_may_be_words(read, text):
    assert read(text, [Wanted("x", binary=True)]).data["x"].tolist() == [1, 0, 1]


def test_labels_differ_by_more_than_case_and_coding(read):
    wanted = [Wanted("x", labels=True)]
    table = read("x\nRosé\nnone\nrose\u0301\n ROSÉ\nAmber\n", wanted)
    assert table.labels == {"x": ["Amber", "none", "Rosé"]}
    assert table.data["x"].tolist() == [3, 2, 3, 3, 1]
    assert read("x\nred\nNA\nblue\n", wanted).skipped_rows.tolist() == [3]
    with pytest.raises(InputError, match="row 3, column `x`: 'NaN'"):
        read("x\nred\nNaN\nblue\n", wanted)


def test_row_numbers_are_not_taken_for_part_of_a_vector(read):
    with pytest.raises(InputError, match="The columns are `id`, `a`, `b`"):
        read("id,a,b\n1,5,2\n2,7,4\n3,6,5\n", [Wanted("x", several=True)])


def test_empty_cells_are_counted(read):
    table = read("id,x\n1,1.5\n2,\n\n4,-2.25\n5\n6,1234.5\n7, \n\n")
    assert table.data["x"].tolist() == VALUES
    assert table.skipped_rows.tolist() == [3, 4, 6, 8]
    assert table.place(1).endswith("row 5")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x\n1\nabc\n3\n", "row 3, column `x`: 'abc' is not a finite number"),
        ("x\nabc\n2\n3\n", "row 2, column `x`: 'abc'"),
        ("x\nabc\ndef\n", "row 2, column `x`: 'abc'"),
        ("h\nNaN\n2\n3\n", "row 2, column `h`: 'NaN'"),
        ("nan\n2\n3\n", "row 1, column 1: 'nan'"),
        ("3.9o8\n2\n3\n", "row 1, column 1: '3.9o8'"),
        ("height\n12 cm\n2\n3\n", "row 2, column `height`: '12 cm'"),
        ("height\n170\n180\nx\n165\n160\n", "row 4, column `height`: 'x'"),
        ("name,h\na,1\nb,x\nc,2\nd,3\n", "row 3, column `h`: 'x'"),
        ("name,h\na,1\n\nb,abc\nc,2\nd,3\n", "row 4, column `h`: 'abc'"),
        ("name,h\na,abc\nb,2\nc,3\n", "row 2, column `h`: 'abc'"),
        ("x\n1\n1e999\n", "row 3"),
        ("x\n1\n1_0\n", "row 3"),
        ("x\n1\n#DIV/0!\n2\n", "row 3"),
        ("x\n1\n# 5\n2\n", "row 3"),
        ("id;x\n1;1,5\n2;2.5\n", "row 3.*decimal mark"),
        ("x\n1,234\n5,678\n", "row 2.*--decimal comma or --decimal point"),
        ("id,x\n1,2\n2,3,5\n", "row 3: it has 3 cells"),
        ('name,x\na,1\n"b,2\nc,3\nd,5\n', "row 3 opens a quotation mark"),
        ('name,x\na,1\n"b,2\nc,3\nd",5\n', "row 3 opens a quotation mark"),
        ('x,note\n1,a\n2,"b\n4,c\n8,d\n', "row 3 opens a quotation mark"),
        ('"name,x\na,1\nb,2\n', "row 1 opens a quotation mark"),
        ("0\n1.5\n2.5\n", "row 1, `0`, is unlike.*--column 0"),
        ("0\n170\n165\n", "row 1, `0`, is unlike"),
        ("1 170\n2 165\n", "The columns are 1, 2.*spaces only group digits"),
        ("id height\n1 170\n2 165\n", "The columns are `id`, `height`"),
        ("id,colour\n1,red\n2,blue\n3,red\n", "`id` only numbers the rows"),
        ("a,b\n1,2\n3,4\n", "The columns are `a`, `b`. Choose with --column NAME"),
        ("a,b\n1,\n3,\n", "The columns are `a`, `b`"),
        ("1,5\n2,25\n", "The columns are 1, 2.*--decimal comma"),
        ("x,x\n1,2\n", "columns 1 and 2 are each called `x`"),
        ("id,x\n1,\n2,\n", "each of the 2 rows has an empty cell"),
        ("", "empty"),
        ("\n \n", "empty"),
        (b"PK\x03\x04\x00", "export it as CSV"),
    ],
)
def test_bad_tables_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_columns_by_heading_whatever_its_case_and_spaces(read):
    text = "Body Mass , age\n1,2\n3,4\n"
    assert read(text, columns=["body mass"]).data["x"].tolist() == [1, 3]
    with pytest.raises(InputError, match=r"no column `mass`\. The columns are `Body Mass`, `age`"):
        read(text, columns=["mass"])


def test_vectors_and_covariates(read):
    wanted = [Wanted("y"), Wanted("z", several=True)]
    assert read("z_2,id,Y,z_1\n1,2,3,4\n", wanted).data["z"].tolist() == [[4, 1]]
    assert read("a,price,b\n1,2,3\n", wanted, ["price"]).data["z"].tolist() == [[1, 3]]
    assert read("a,y,b\n1,2,3\n", wanted, ["z=b,a"]).data["z"].tolist() == [[3, 1]]
    with pytest.raises(InputError, match="--column y=NAME"):
        read("a,b,c\n1,2,3\n", wanted)


@pytest.mark.parametrize("header", ["colour\n", "x\n", "Votes\n\nx\n", ""])
def test_categories_may_be_text(read, header):
    table = read(header + "red\nblue\nred\nsea green\n", [Wanted("x", labels=True)])
    assert table.labels == {"x": ["blue", "red", "sea green"]}
    assert table.data["x"].tolist() == [2, 1, 2, 3]


def test_a_header_alone_is_no_data(read):
    assert read("x\n").data["x"].shape == (0,)


def test_a_long_table_keeps_its_row_numbers(read):
    rows = "".join(f"{n};{n}\n" for n in range(45_000))
    table = read(f"id;x\n{rows}0;0,5\n")
    np.testing.assert_array_equal(table.data["x"], [*range(45_000), 0.5])
    with pytest.raises(InputError, match="row 45002"):
        read(f"id;x\n{rows}0;oops\n")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("id x\n1 170\n2 165\n", {}, [170, 165]),
        ("id x\n1 170\n2 65\n", {}, [170, 65]),
        ("x\n1 170\n2 165\n", {}, [1170, 2165]),
        ("mass\n1 170\n965\n", {}, [1170, 965]),
        ("body mass\n1 170\n2 165\n", {"columns": ["body mass"]}, [1170, 2165]),
        (",0\n0,3\n1,5\n", {}, [3, 5]),
        ("0\n1.5\n2.5\n", {"columns": ["0"]}, [1.5, 2.5]),
        ("0\n0\n2\n0\n", {"columns": ["0"]}, [0, 2, 0]),
        ("0\n1.5\n2.5\n", {"all_rows": True}, [0, 1.5, 2.5]),
        ('"","x"\n"1",4\n"2",NA\n"3",7\n', {}, [4, 7]),
        ('name,x\n"5 Main St, North\nTown",4\nb,7\n', {}, [4, 7]),
    ],
)
def test_tables_that_can_be_misread(read, text, options, expected):
    table = read(text, **options)
    assert (table.data["x"].tolist(), table.doubts) == (expected, [])


def test_a_first_zero_among_counts_is_data_with_a_warning(read):
    table = read("0\n1\n0\n2\n")
    assert table.data["x"].tolist() == [0, 1, 0, 2]
    assert "pandas" in table.doubts[0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1 b,2 Total,3", "row 4: `Total` equals the sum"),
        ("Ann,1 Bo,3 Average,2 SD,1.41", "row 4: `Average` equals the mean"),
        ("Ann,1 Bo,3 Cyril,7 Summe,11 Quelle:Labor,", "row 5: `Summe`"),
        ("東京,1.5 名古屋,3.25 合計,4.75", "row 4: `合計`"),
        ("a,1 b,3 Subtotal,4 c,9 d,2", "row 4: `Subtotal`"),
        ("Ann,1 Bo,3 Part,4 Cy,9 Dora,2 Part,11 Ed,5", "row 4: `Part`"),
        ("1,170 2,165 3,168 Media,168", "row 5: `Media` equals the mean"),
        ("Ann,1 Bo,2 Cyril,2 Moyenne,1.67", "row 5: `Moyenne`"),
        ("Ann,1 Bo,2 Cyril,2 , ,5", "row 6: it equals the sum"),
    ],
)
def test_a_summary_shows_itself_by_its_value(read, rows, message):
    text = "name,x\n" + rows.replace(" ", "\n")
    with pytest.raises(InputError, match=message):
        read(text)
    assert read(text, all_rows=True).doubts == []


@pytest.mark.parametrize(
    ("rows", "doubted"),
    [
        ("a,1 b,2 c,3", True),
        ("Ann,1 Bo,3 Part,4 Cy,9 Dora,2", True),
        ("a,1 b,2 c,3 d,7", False),
        ("Ann,170 Bo,165 Cyril,168 Di,168", False),
        ("Ann,0 Bo,0 Cyril,0", False),
        ("Ann,0 Bo,1 Cyril,1", False),
        ("left,1 right,3 left,2", False),
        ("Ann,5 Bo,3 Total,9", False),
    ],
)
def test_an_observation_may_equal_a_summary_by_chance(read, rows, doubted):
    table = read("name,x\n" + rows.replace(" ", "\n"))
    assert (len(table.data["x"]), bool(table.doubts)) == (len(rows.split()), doubted)


def test_a_column_by_elimination_is_said_aloud(read):
    wanted = [Wanted("y"), Wanted("t")]
    assert "took `hours` for t" in read("y,hours\n1,5\n2,7\n", wanted).doubts[0]
    assert read("y,hours\n1,5\n2,7\n", wanted, ["t=hours"]).doubts == []
