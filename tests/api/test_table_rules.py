"""A table is read as it was meant or refused, and never loses a row in silence."""

import csv
import io
import random
import re

import numpy as np
import pytest

from matrices import ask

NAN = np.nan
DIGITS = np.random.default_rng(0).integers(0, 17, (5, 64))
SPECTRA = np.random.default_rng(1).random((4, 12)).round(3)


def read(daemon, table, **params):
    return ask(daemon, "saxpy", a=table.encode(), b="0", **params)


def lines(*rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def case_id(value):
    return repr(value[:30]) if isinstance(value, str) else ""


@pytest.mark.parametrize("table, params, words, answer, expected", [
    ("x,y\n?,?\n0,0\n", {}, "line 2", {"missing": "?"}, [[NAN, NAN], [0, 0]]),
    ("x,y\n?,?\n0,0\n", {"header": "on"}, "line 2", {"missing": "-,?"}, [[NAN, NAN], [0, 0]]),
    ("x,y\n?,\n0,0\n", {}, "line 2", {"missing": "?"}, [[NAN, NAN], [0, 0]]),
    ("?,?\n0,0\n", {}, "line 1", {"missing": "?"}, [[NAN, NAN], [0, 0]]),
    ("None,None\n0,0\n", {}, "header=off", {"missing": "none"}, [[NAN, NAN], [0, 0]]),
    ("Ada,NA\nBob,2\n", {"columns": "1"}, "header=off", {"header": "off"}, [[NAN], [2]]),
    ("Ada,,\nBob,2,3\n", {"columns": "1-"}, "header=off", {"header": "off"}, [[NAN, NAN], [2, 3]]),
    ("x,y\n0,0\n,\n3,4\n", {}, "empty-rows", {"empty-rows": "nan"}, [[0, 0], [NAN, NAN], [3, 4]]),
    ("x,y\n,\n3,4\n,\n", {}, "line 2", {"empty-rows": "nan"}, [[NAN, NAN], [3, 4]]),
    (",\n3,4\n", {}, "empty-rows", {"empty-rows": "skip"}, [[3, 4]]),
    ("x\n1\n\n3\n\n", {}, "empty-rows", {"empty-rows": "nan"}, [[1], [NAN], [3]]),
    ('t\tx\n"\t0\nb\t3\n"\t6\n', {"columns": "x"}, "quote=off", {"quote": "off"}, [[0], [3], [6]]),
    ('t\tx\n"a\t0\nb\t3\n', {"columns": "x"}, "quote=off", {"quote": "off"}, [[0], [3]]),
    ('x,t\n1,"a\nb, c"\n', {"columns": "x"}, "quote=", {"quote": '"'}, [[1]]),
    ("the 0 0\n# 3 4\n", {"columns": "1-", "header": "off"}, "comments=off", {"comments": "off"},
     [[0, 0], [3, 4]]),
    ("t,x\na,0\nApt # 5,3\n", {"columns": "x"}, "comments=off", {"comments": "off"}, [[0], [3]]),
    ("1;2\n#NV;#NV\n", {}, "'#NV'", {"missing": "#NV"}, [[1, 2], [NAN, NAN]]),
    ("1\n#DIV/0!\n", {}, "'#DIV/0!'", {"missing": "#DIV/0!"}, [[1], [NAN]]),
    ("1;2\n#¡VALOR!;3\n", {}, "'#¡VALOR!'", {"missing": "#¡VALOR!"}, [[1, 2], [NAN, 3]]),
    ("#NUM!,#REF!\n1,2\n", {}, "'#NUM!'", {"missing": "#NUM!,#REF!"}, [[NAN, NAN], [1, 2]]),
    ("4000,3998\n0.1,0.1\n", {}, "`a.skip`", {"a.skip": "1"}, [[0.1, 0.1]]),
    ("lon,lat\ndeg,deg\n2,48\n", {}, "a.header=units", {"a.header": "units"}, [[2, 48]]),
    ("Survey\nt,x\n,m\na,1\n", {"columns": "x"}, "header=units", {"header": "units"}, [[1]]),
    ("x,y\n-,%\n1,2\n", {}, "header=units", {"header": "units"}, [[1, 2]]),
    ("Survey,\n1,2\n", {"columns": "1"}, "`a.skip`", {"a.skip": "1"}, [[2]]),
    ("Survey\n1,5\n2,25\n", {}, "`a.skip`", {"a.skip": "1"}, [[1, 5], [2, 25]]),
    ("1,2\n####,2\n", {}, "comments=off", {"comments": "off", "missing": "####"},
     [[1, 2], [NAN, 2]]),
    ("####,###\n1,2\n", {}, "line 1", {"missing": "###,####"}, [[NAN, NAN], [1, 2]]),
    ("1,2\n#,2\n", {}, "comments=on", {"comments": "on"}, [[1, 2]]),
    ("1\n#####\n2\n", {}, "comments=on", {"comments": "on"}, [[1], [2]]),
    ("t,x,y\nb,1,2\n# a,?,?\n", {"columns": "x,y"}, "line 3", {"comments": "off", "missing": "?"},
     [[1, 2], [NAN, NAN]]),
    ("1,2,3\n# a,?,?\n", {}, "comments=on", {"comments": "on"}, [[1, 2, 3]]),
    ("Survey, spring\nx,y\n1,2\n", {}, "`a.skip`", {"a.skip": "1"}, [[1, 2]]),
    ("2 3\nfoo 0 0 0\nbar 0 3 4\n", {"columns": "1-"}, "line 2", {"skip": "1", "header": "off"},
     [[0, 0, 0], [0, 3, 4]]),
    (lines(range(64), *DIGITS), {}, "header=on", {"header": "on"}, DIGITS),
    ("0,1,2\n0,0,0\n0,3,4\n", {}, "header=on", {"header": "on"}, [[0, 0, 0], [0, 3, 4]]),
    ("4000,3998\n0.1,0.1\n", {}, "header=on", {"header": "on"}, [[0.1, 0.1]]),
    ("2020,2021\n5100,5300\n", {}, "header=on", {"header": "on"}, [[5100, 5300]]),
    (lines(np.geomspace(1, 9, 12), *SPECTRA), {}, "header=on", {"header": "on"}, SPECTRA),
    ("index,x\n0,5\n1,7\n", {}, "columns=1-", {"columns": "1-"}, [[5], [7]]),
    ("ID,x\n4,5\n9,7\n", {"header": "on"}, "columns=1-", {"columns": "0-"}, [[4, 5], [9, 7]]),
    (lines("nx", *((i, 7) for i in range(1, 11))), {}, "row labels", {"columns": "x"}, [[7]] * 10),
    ("x;r\n1.200;0,5\n950;1,25\n", {"columns": "x"}, "decimal=", {"decimal": ","}, [[1200], [950]]),
    ("x;y\n1.200;3\n", {}, "decimal=", {"decimal": "."}, [[1.2, 3]]),
    ('x,y\n"1,200",3.5\n', {}, "decimal=", {"decimal": "."}, [[1200, 3.5]]),
    ("weight\n1,5\n2,25\n", {}, "decimal=,", {"decimal": ","}, [[1.5], [2.25]]),
    ("x:y\n1:2\n", {}, "`separator`", {"separator": ":"}, [[1, 2]]),
    ("1,\n" * 40 + "1,2\n", {}, "`columns`", {"columns": "0-1"}, [[1, NAN]] * 40 + [[1, 2]]),
], ids=case_id)
def test_a_question_names_what_settles_it(daemon, table, params, words, answer, expected):
    assert words in read(daemon, table, **params).problem(400)
    np.testing.assert_array_equal(read(daemon, table, **params, **answer).array(), expected)


@pytest.mark.parametrize("table, params, expected", [
    ("x,y\n\u22123,\u22124.5\n", {}, [[-3, -4.5]]),
    ('"1,250.5","2,000"\n', {}, [[1250.5, 2000]]),
    ("1.250,5;2.000\n", {}, [[1250.5, 2000]]),
    ("1.250.000\t7\n", {"decimal": ","}, [[1250000, 7]]),
    ("1\r\r\n2\r\r\n", {}, [[1], [2]]),
    ("1,\u00a02\u00a0\n", {}, [[1, 2]]),
    ("x,y\n1,2\n\n3,4\n,\n,\n", {}, [[1, 2], [3, 4]]),
    ("Survey,\n,\n1,2\n", {}, [[1, 2]]),
    ("Survey\n======\nYear,2024\nx,y,z\n1,2,3\n", {}, [[1, 2, 3]]),
    ('x,t\n1,"a\nb"\n', {"columns": "x"}, [[1]]),
    ("'a, b',1\n", {"quote": "'", "header": "off", "columns": "1"}, [[1]]),
    ("New York|1|2\n", {"header": "off", "columns": "1-"}, [[1, 2]]),
    ("1,-999.0,-999.5\n", {"missing": "-999"}, [[1, NAN, -999.5]]),
    ("# x y\n1 2\n", {"columns": "y"}, [[2]]),
    ("# x,y\n1,2\n3,4\n", {"header": "on"}, [[1, 2], [3, 4]]),
    ("# x,y\n# deg,deg\n# by hand\n1,2\n", {"columns": "y"}, [[2]]),
    ("######\n# ---\n# May 1, 2024\n1,2\n# 3,4\n", {}, [[1, 2]]),
    ("#\n# dt = 0.1\n1 2 3 4\n", {}, [[1, 2, 3, 4]]),
    ("x,y\n1,2\n3,4\n", {"header": "units"}, [[1, 2], [3, 4]]),
    ("1,2,3\n4,6,3\n", {}, [[1, 2, 3], [4, 6, 3]]),
    ("0,1,2\n3,4,5\n", {}, [[0, 1, 2], [3, 4, 5]]),
    ("3000,4000\n0,0\n", {}, [[3000, 4000], [0, 0]]),
    ('[["1.5", "NaN"], [NaN, "-Infinity"]]', {}, [[1.5, NAN], [NAN, -np.inf]]),
], ids=case_id)
def test_what_has_one_meaning_is_read(daemon, table, params, expected):
    np.testing.assert_array_equal(read(daemon, table, **params).array(), expected)


@pytest.mark.parametrize("table, params, words", [
    ("# points\n[[1, 2], [3, 4]]\n", {}, "line 2"),
    ("```json\n[[1, 2],\n [3, 4]]\n```\n", {}, "line "),
    ('["1,5"]', {}, "'1,5'"),
    ("1,25,0;3\n", {"decimal": "."}, "'1,25,0'"),
    ("1,2\n", {"separator": "ab"}, "separator must be"),
    ("1,2\n", {"quote": ","}, "quote must be"),
    ("1,2\n", {"a.skip": "-1"}, "a.skip must be"),
    ("Title\n1.5,2\n", {"skip": "0"}, "line 1"),
], ids=case_id)
def test_other_refusals(daemon, table, params, words):
    assert words in read(daemon, table, **params).problem(400)


def invent_table(chance):
    """A table as some program might save it: its text, its values, the parameters that a user would
    give at first and those that say everything, and whether it has anything that may be doubted."""
    rows, columns = chance.randint(2, 40), chance.randint(1, 6)
    separator, decimal = chance.choice([",.", ",,", ";.", ";,", "\t.", "\t,", " .", "|."])
    if columns == 1 and (separator, decimal) == (",", ","):
        decimal = "."
    values = np.array([[round(chance.uniform(-90, 90), 2) for _ in range(columns)]
                       for _ in range(rows)])
    hazard = chance.choice([None, None, "empty row", "odd word", "odd label", "units", "index"])
    has_header = hazard in ("units", "index") or chance.random() < 0.7
    has_labels = hazard in ("odd label", "index") or chance.random() < 0.3
    place = chance.choice([0, 0, 1, rows - 2]) if rows > 2 else 0
    nan = {"empty row": "", "odd word": chance.choice(["?", "-", "--", "."])}.get(hazard)
    if nan is not None:
        nan = nan or ("NA" if separator == " " else "")
        values[place] = NAN

    cells = [[nan if np.isnan(value) else f"{value:.2f}".replace(".", decimal) for value in row]
             for row in values]
    labels = [str(row) if hazard == "index" else f"item{row}" for row in range(rows)]
    if hazard == "odd label":
        labels[place] = labels[-1] = chance.choice(["#", "#7", '"', "NA", "?"])
    names = ["index" if hazard == "index" else "name"] * has_labels + list("uvwxyz"[:columns])
    top = [names] * has_header + [["kg"] * len(names)] * (hazard == "units")
    body = [[label] * has_labels + row for label, row in zip(labels, cells)]

    text = io.StringIO()
    is_raw = hazard in ("odd label", "empty row") and separator != decimal
    if is_raw:
        text.writelines(separator.join(row) + "\n" for row in top + body)
    else:
        csv.writer(text, delimiter=separator, lineterminator="\n").writerows(top + body)
    title = chance.choice(["", "", "\n", "Survey\n\n", "# by hand\n"]) if len(names) > 2 else ""
    ending = chance.choice(["", "\n", separator * (len(names) - 1) + "\n"])
    table = (title + text.getvalue() + ending).replace("\n", chance.choice(["\n", "\r\n", "\r"]))

    first = {"columns": "1-"} if has_labels and hazard != "index" else {}
    if has_labels and not has_header and not hazard:
        first["header"] = "off"
    everything = {"skip": title.count("\n") + len(top), "header": "off", "separator": separator,
                  "decimal": decimal, "comments": "off", "quote": "off" if is_raw else '"',
                  "missing": nan or "NA", "empty-rows": "nan", "columns": f"{int(has_labels)}-"}
    if has_header and hazard != "units":
        everything |= {"skip": title.count("\n"), "header": "on"}
    is_doubtful = hazard or (len(names) == 1 and decimal == ",")
    return table, values, first, everything, is_doubtful


def test_any_table_is_read_as_meant_or_refused(daemon):
    chance = random.Random(1)
    for _ in range(300):
        table, values, first, everything, is_doubtful = invent_table(chance)
        if values.shape[1] == 1 and not first and not table.lstrip()[0].isalpha():
            # With neither names nor labels, a blank first line is no row, and 1,5 is two cells.
            if np.isnan(values[0, 0]) or everything["decimal"] == ",":
                continue
        found = read(daemon, table, **first)
        if is_doubtful and found.status != 200:
            assert re.search(r"line \d|comments=", found.problem(400)), f"{table!r} {first}"
        else:
            np.testing.assert_array_equal(found.array(), values, f"{table!r} {first}")
        np.testing.assert_array_equal(read(daemon, table, **everything).array(), values,
                                      f"{table!r} {everything}")


@pytest.mark.parametrize("style", [
    {}, {"delimiter": ",", "header": "x,y,z"}, {"header": "x y z", "footer": "the end"},
    {"delimiter": "\t", "header": "Made today\nx\ty\tz", "fmt": "%g"}, {"fmt": "%10.3f"},
    {"delimiter": ";", "header": "x;y;z", "comments": "", "newline": "\r\n"},
], ids=str)
def test_what_numpy_saves(daemon, style):
    text = io.StringIO()
    np.savetxt(text, SPECTRA[:, :3], **style)
    columns = {"columns": "x,y,z"} if "header" in style else {}
    np.testing.assert_array_equal(read(daemon, text.getvalue(), **columns).array(), SPECTRA[:, :3])
