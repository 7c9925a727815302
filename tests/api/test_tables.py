"""Tables as pandas, R and Excel write them, plain or packed."""

import bz2
import gzip
import io
import timeit
import zipfile

import numpy as np
import pytest

from matrices import ask, assert_same, npy

POINTS = np.array([[1.5, 2], [4.5, 6], [7.5, 10]])
ROWS = "1.5,2.0\n4.5,6.0\n7.5,10.0\n"
TABLE = "x,y\n" + ROWS


def labelled(header, labels, separator=","):
    rows = (f"{label},{row}\n" for label, row in zip(labels, ROWS.split()))
    return (header + "".join(rows)).replace(",", separator)


def zipped(**files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in files.items():
            writer.writestr(name, content)
    return archive.getvalue()


def npz(*arrays, save=np.savez):
    archive = io.BytesIO()
    save(archive, *arrays)
    return archive.getvalue()


def distance(daemon, a, b=None, **params):
    files = {name: file.encode() if isinstance(file, str) else file
             for name, file in {"a": a, "b": b}.items() if file is not None}
    return ask(daemon, "distance", **files, **params)


PANDAS = labelled(",0,1\n", "012")
HASHED = labelled("colour,x,y\n", ["teal", "#12ab9c", "plum"])
R_TABLE = labelled('"x","y"\n', ['"1"', '"2"', '"3"'], " ")
WINDOWS = labelled("Probe,Druck,Wärme (°C)\n", "ABC", ";").replace(".", ",").encode("cp1252")
UTF_16 = TABLE.replace(",", "\t").replace("\n", "\r\n").encode("utf-16")


def named(value):
    return ",".join(f"{k}={v}" for k, v in value.items()) if isinstance(value, dict) else ""


@pytest.mark.parametrize("table, params", [
    (PANDAS, {"columns": "1,2"}),
    (PANDAS, {"columns": "1-"}),
    (PANDAS, {"columns": "1,2", "header": "on"}),
    (PANDAS, {"columns": "0,1", "header": "on"}),
    (labelled(",0,1\n", ["17", "3", "9"], "\t"), {"columns": "1-2"}),
    (labelled(",0,1\n", "abc"), {"columns": "1-"}),
    (labelled(",2023,2024\n", "012"), {"columns": "2023,2024", "header": "on"}),
    ("0,1\n" + ROWS, {"header": "on"}),
    ("2023,2024\n" + ROWS, {"header": "on"}),
    (labelled(",,x,y\n", ["0,0", "0,1", "1,0"]), {"columns": "2-"}),
    (HASHED, {"columns": "x,y", "comments": "off"}),
    (labelled("#id,x,y\n", "abc"), {"columns": "x,y", "comments": "off"}),
    (labelled("#made,by,hand\nname,x,y\n", "abc") + "# d,e,f\n#note\n", {"columns": "x,y"}),
    (TABLE + "#7,7\n", {}),
    (labelled("firm,x,y\n", ["Eni", "Shell", "Total"]), {"columns": "x,y"}),
    (R_TABLE, {"columns": "x,y"}),
    (R_TABLE, {"columns": "1-"}),
    (labelled("x,y\n", "abc", "\t"), {"columns": "x,y"}),
    (labelled('"","x","y"\n', ['"1"', '"2"', '"3"']), {"columns": "x,y"}),
    ("sep=|\r\n" + TABLE.replace(",", "|"), {}),
    ('\ufeff"sep=:"\n' + TABLE.replace(",", ":") + "::\n", {}),
    (TABLE.replace(",", "|"), {}),
    ("true,false\n" + ROWS, {}),
    ("true,predicted\n" + ROWS, {}),
    (labelled("n,x,y\n", "abc").replace("\n", ",\n"), {"columns": "1-"}),
    (labelled("n,0-1,y\n", "abc"), {"columns": "0-1,2"}),
    (UTF_16, {"encoding": "utf-16"}),
    (("x,y\n" + "# é\n" * 40000 + ROWS).encode("shift_jisx0213"), {"encoding": "shift_jisx0213"}),
    (WINDOWS, {"columns": "Druck,Wärme (°C)", "encoding": "cp1252"}),
    (WINDOWS, {"columns": "1,2"}),
    (npz(POINTS), {}),
    (npz(POINTS, save=np.savez_compressed), {}),
    (gzip.compress(TABLE.encode()), {}),
    (gzip.compress(b"x,y\n" + b"\n" * 600000) + gzip.compress(ROWS.encode()), {}),
    (gzip.compress(UTF_16), {"encoding": "UTF-16"}),
    (zipped(**{"d/": "", "d/t.csv": TABLE, "__MACOSX/d/._t.csv": "\0"}), {}),
], ids=named)
def test_the_same_points(daemon, table, params):
    assert distance(daemon, table, condensed="on", **params).array().tolist() == [5, 10, 5]


@pytest.mark.parametrize("table, params, words", [
    (PANDAS, {}, ["line 1, column 1", "row labels", "columns=1-"]),
    (PANDAS, {"columns": "0,1"}, ["row labels", "header=on"]),
    (",0\n0,1.5\n1,2.5\n", {}, ["row labels"]),
    (labelled("Unnamed: 0,x,y\n", "012"), {}, ["row labels"]),
    (labelled(",2023,2024\n", "012"), {}, ["line 1", "header=on"]),
    (labelled(",2023,2024\n", "abc"), {"columns": "1-"}, ["line 1", "header=on"]),
    ("0,1\n" + ROWS, {}, ["line 1", "header=on", "header=off"]),
    (labelled(",2023,2024\n", ["10", "25", "31"]), {}, ["header=on", "row labels"]),
    (labelled(",0.5,1.0\n", ["0.1", "0.2", "0.3"]), {}, ["header=on", "row labels"]),
    (labelled('"","1","2"\n', ['"1"', '"2"', '"3"']), {}, ["header=on", "row labels"]),
    (labelled(",,0,1\n", ["0,0", "0,1", "1,0"]), {}, ["header=on", "row labels"]),
    (labelled("0,1\n", "012"), {}, ["header=on", "row labels"]),
    (labelled(",Unnamed: 0,x,y\n", ["0,0", "1,1", "2,2"]), {}, ["columns=2-"]),
    (labelled("...1,x,y\n", "123"), {}, ["columns=1-"]),
    ("400,410\n" + ROWS, {}, ["line 1", "header=on"]),
    ('"1","2"\n1,2\n4,6\n', {}, ["line 1", "header=on"]),
    ("%%MatrixMarket matrix coordinate real general\n%\n3 2 1\n1 1 1.5\n", {}, ["Matrix Market"]),
    (gzip.compress(b"RDX3\nX\n\0\0\0\3"), {}, ["R's own"]),
    ("0;1\n1;2,5\n2;3,5\n", {}, ["header=on"]),
    ("0,1\nTrue,False\n", {}, ["header=on"]),
    ("0\n0.5\n0.25\n0.75\n", {}, ["header=on"]),
    (HASHED, {"columns": "x,y"}, ["line 3", "comments=off"]),
    (labelled("", ["#1", "b", "c"], " "), {"columns": "1-", "header": "off"}, ["comments=off"]),
    (labelled("n,x,y\n", ["#1", "#2", "#3"]), {"columns": "x,y"}, ["comments=off"]),
    (R_TABLE, {}, ["row labels"]),
    (labelled("n,x,y\n", "abc") + "Total,13.5,18\n", {"columns": "x,y"}, ["line 5", "total"]),
    ('"x"\n"1" 1.5\n"2" 2.5\n', {}, ["row labels"]),
    ("x,note,y\n1,,2\n3,,4\n", {}, ["column 2 (note)", "empty"]),
    ("x,y,note\n1,2,\n3,4,\n", {}, ["column 3 (note)", "empty"]),
    ("x,y\n1,NA\n3,NA\n", {"columns": "y,x"}, ["column 2 (y)", "empty"]),
    (TABLE, {"columns": "1-0"}, ["'1-0'"]),
    (TABLE, {"columns": "0-2"}, ["'0-2'", "from 0 to 1"]),
    (TABLE, {"columns": "0-,y"}, ["twice"]),
    ("x,x\n" + ROWS, {"columns": "X"}, ["2 are named"]),
    (UTF_16, {}, ["`encoding`"]),
    (UTF_16[:-1], {"encoding": "utf-16"}, ["`encoding`"]),
    (WINDOWS, {"columns": "Druck,Wärme (°C)"}, ["`encoding`"]),
    (WINDOWS, {"encoding": "ascii"}, ["`encoding`"]),
    (TABLE, {"encoding": "klingon"}, ["iconv", "'klingon'"]),
    (WINDOWS, {"encoding": "ascii//IGNORE"}, ["iconv"]),
    (b"PAR1\x15\x04\x15\x30\0\0PAR1", {}, ["Parquet"]),
    (bz2.compress(TABLE.encode()), {}, ["bzip2"]),
    (zipped(**{"xl/workbook.xml": "", "xl/styles.xml": ""}), {}, ["Excel", "CSV"]),
    (npz(POINTS, POINTS), {}, ["holds 2"]),
    (npz(POINTS)[:-30], {}, ["zip"]),
    (npz(POINTS).replace(POINTS.tobytes(), bytes(48)), {}, ["zip", "CRC"]),
    (gzip.compress(TABLE.encode())[:-4], {}, ["gzip", "cut short"]),
], ids=named)
def test_a_table_that_could_be_misread_is_refused(daemon, table, params, words):
    detail = distance(daemon, table, **params).problem(400)
    assert detail.startswith("a: ") and all(word in detail for word in words), detail


@pytest.mark.parametrize("table, params, expected", [
    ("0,1\n3,5\n", {}, [5]),
    ("0,1\n3.0,5.0\n", {"header": "off"}, [5]),
    ("1,2\n4.0,6.0\n7.0,10.0\n", {}, [5, 10, 5]),
    ("1,2\n1.0,2.5\n1.0,3.5\n1.0,4.5\n", {}, [0.5, 1.5, 2.5, 1, 2, 1]),
    ("1,2\n1,2.5\n1,3.5\n1,4.5\n", {}, [0.5, 1.5, 2.5, 1, 2, 1]),
    ('"1","2"\n"4","6"\n', {}, [5]),
    ("a,b\nTrue,FALSE\nfalse,False\n", {}, [1]),
    ("True,False\nFalse,False\n", {}, [1]),
    (HASHED, {"columns": "x,y", "comments": "on"}, [10]),
    ("1,,2\n1,,3\n", {"metric": "hamming"}, [2 / 3]),
])
def test_what_only_looks_doubtful(daemon, table, params, expected):
    assert distance(daemon, table, condensed="on", **params).array().tolist() == expected


@pytest.mark.parametrize("b, params", [
    ("z,X,y\n3,1,2\n", {}), ("z,x,y\n3,1,2\n0,0,0\n0,0,0\n", {}), ("p,q,r\n1,2,3\n", {}),
    ("x,y,height\n1,2,3\n", {}), ("z,x,y\n3,1,2\n", {"columns": "0-2"}),
    ("n,z,x,y\nq,3,1,2\n", {"columns": "y,z,x"}), ("y,z,w\n1,2,3\n", {"columns": "0-"}),
])
def test_the_same_names_are_matched_by_name(daemon, b, params):
    assert distance(daemon, "x,y,z\n1,2,3\n7,8,9\n", b, **params).array()[0, 0] == 0


def test_names_are_matched_wherever_columns_meet_columns(daemon):
    a, b = b"x,y\n1,2\n3,4\n", b"y,x\n20,10\n40,30\n"
    assert ask(daemon, "saxpy", a=a, b=b).array().tolist() == [[11, 22], [33, 44]]
    assert ask(daemon, "matmul", a=a, b=b, transpose="b").array()[0].tolist() == [50, 110]
    assert ask(daemon, "matmul", a=a, b=b).array()[0].tolist() == [100, 70]


def test_names_that_match_only_in_part_are_refused(daemon):
    assert "'x'" in distance(daemon, "x,y,z\n1,2,3\n", "w,x,v\n1,2,3\n").problem(400)


@pytest.mark.parametrize("names", ["lon,lat", "Longitude,Latitude", "pickup_lng,pickup_lat"])
def test_haversine_finds_the_latitude_by_its_name(daemon, names):
    paris = f"{names}\n2.3522,48.8566\n"
    for berlin in "lat,lon\n52.52,13.405\n", f"{names}\n13.405,52.52\n":
        found = distance(daemon, paris, berlin, metric="haversine").array()
        assert found == pytest.approx(878, abs=1)
    assert "only one" in distance(daemon, paris, "52.52,13.405\n", metric="haversine").problem(400)


def test_thousands_of_names_in_any_order(daemon):
    order = np.random.default_rng(1).permutation(20000)
    table = ",".join(f"c{i}" for i in range(20000)) + "\n" + ",".join(map(str, range(20000)))
    reply = ask(daemon, "saxpy", a=table.encode(), b=npy(0.0),
                columns=",".join(f"C{i}" for i in order))
    assert_same(reply.array()[0], order.astype(float))


def test_the_time_for_names_grows_no_faster_than_their_number(daemon):
    def seconds(count):
        names = [f"c{i}" for i in range(count)]
        table = ",".join(names) + "\n" + ",".join("1" * count)
        request = {"a": table, "columns": ",".join(names[::-1])}
        return min(timeit.repeat(lambda: daemon.post_json("/v1/distance", request).ok(), number=1))

    assert seconds(90000) < 200 * seconds(3000)  # 30 times; a search for each name would be 900


def test_a_packed_float32_array_stays_f32(daemon):
    assert distance(daemon, npz(np.float32(POINTS))).array().dtype == np.float32


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(t=content)])
def test_what_a_file_inflates_to_counts_against_max_upload(start_daemon, pack):
    assert "max-upload" in distance(start_daemon(max_upload="1M"),
                                    pack(b"1\n" * 600000)).problem(422)


@pytest.mark.parametrize("magic", [b"PK\1\2", b"PK\3\4", b"PK\5\6", b"PK\6\6"])
@pytest.mark.parametrize("count", [2000, 500000])
def test_an_arrays_values_may_look_like_a_zip_archives_records(daemon, magic, count):
    values = np.frombuffer(magic * count, "<i4")
    sums = daemon.post_files("/v1/saxpy", dict(a=npz(values), b=npz(values * 0)), alpha=1,
                             dtype="f64")
    assert np.array_equal(sums.array(), values)


def test_an_archive_of_very_many_files_is_not_opened(daemon):
    archive = zipped(**{str(number): "" for number in range(1001)})
    assert "over 1000 files" in distance(daemon, archive).problem(400)


def test_a_file_may_inflate_to_nearly_max_memory(start_daemon):
    daemon = start_daemon(max_memory="16M")
    fits, too_large = (gzip.compress(ROWS.encode() + (b"#" * 1023 + b"\n") * 1024 * mib, 1)
                       for mib in (15, 17))
    assert np.array_equal(distance(daemon, fits).array(), distance(daemon, ROWS.encode()).array())
    assert "larger than max-memory" in distance(daemon, too_large).problem(422)
