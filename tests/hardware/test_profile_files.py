"""Reading msprof's files, as written and as saved again."""

import csv
import io
import re

import pytest

from cost_model.errors import InputError
from tilewright.profiling.columns import Reading
from tilewright.profiling.msprof import read_kernels

SUMMARY = (
    "Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us),Block Num,Input Shapes,"
    "Input Data Types,aiv_vec_time(us),aiv_vec_ratio,aiv_mte2_time(us),aiv_mte2_ratio\n"
    'Add1,Add,AI_VECTOR_CORE,1700000000000001.250\t,13.360,40,"""8,128;8,128""",FLOAT;FLOAT,'
    "0.25,0.02,6.125,0.5\n"
    "hcom_0,hcom_allReduce_,HCCL,1700000000000020.5\t,1470.84,0,N/A,N/A,N/A,N/A,N/A,N/A\n"
)
READ = [
    ("Add1", 13.36, 40, {"vector": 0.25, "mte2": 6.125}),
    ("hcom_0", 1470.84, None, {}),
]
BASIC = (
    "Op Name,Op Type,Task Duration(us),Block Dim,Current Freq,Rated Freq,\n"
    "mm_0,cube,30.5,2,1800,1800,\n"
)
PIPES = (
    "block_id,sub_block_id,aic_time(us),aic_cube_time(us),aic_mte2_time(us),aiv_time(us),\n"
    "0,cube0,28,10,20,NA,\n1,cube0,14,6,10,NA,\n"
)
L2 = "block_id,sub_block_id,aic_time(us),aic_read_hit_rate(%),\n0,cube0,28,70,\n1,cube0,14,80,\n"


def resaved(delimiter=",", cell=lambda text: text, **options):
    out = io.StringIO()
    rows = ([cell(text) for text in row] for row in csv.reader(io.StringIO(SUMMARY)))
    csv.writer(out, delimiter=delimiter, **options).writerows(rows)
    return out.getvalue()


def decimal_comma(text):
    """A spreadsheet takes the timestamps for text, because of their tab, and leaves them."""
    return text.replace(".", ",") if re.fullmatch(r"[\d.]+", text) else text


def read(tmp_path, text):
    (tmp_path / "p.csv").write_text(text, encoding="utf-8", newline="")
    return [(k.name, k.time_us, k.cores, k.pipes_us) for k in read_kernels(tmp_path / "p.csv")]


HEADER, _, BODY = SUMMARY.partition("\n")
SAVED = {
    "as written": SUMMARY,
    "BOM and CRLF": "\ufeff" + SUMMARY.replace("\n", "\r\n"),
    "tabs": resaved("\t"),
    "all quoted": resaved(quoting=csv.QUOTE_ALL),
    "semicolons and decimal commas": "sep=;\n" + resaved(";", decimal_comma),
    "title and empty rows": f"Step 5,,\n\n{HEADER}\n,,,\n{BODY}\n\n",
    "titles retyped": HEADER.upper().replace("(", " (").replace(",", ", ") + "\n" + BODY,
    "thousands": SUMMARY.replace("1470.84", '"1,470.84"'),
    "row of units": f"{HEADER}\n,,,us,us,,,,us,%,us,%\n{BODY}",
    "total row": SUMMARY + "Total,,,,1484.2\n",
    "no last line end": SUMMARY.rstrip(),
    "comment": SUMMARY + "# second run\n",
    "repeated header": SUMMARY.replace("hcom_0", HEADER + "\nhcom_0"),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_reads_the_same(tmp_path, form):
    assert read(tmp_path, SAVED[form]) == READ


def read_with_notes(tmp_path, data, encoding="utf-8"):
    (tmp_path / "p.csv").write_bytes(data)
    reading = Reading(encoding)
    kernels = [(k.name, k.time_us) for k in read_kernels(tmp_path / "p.csv", reading)]
    return kernels, " ".join(reading.notes)


def test_a_last_row_that_is_cut_at_any_byte_is_left_out_or_questioned(tmp_path):
    whole, last = f"{HEADER}\n{BODY}", BODY.partition("\n")[0]
    for length in range(1, len(last)):
        kernels, notes = read_with_notes(tmp_path, (whole + last[:length]).encode())
        if length <= last.rindex(","):
            assert (len(kernels), "line 4 is incomplete" in notes) == (2, True), length
        else:  # Only the ratio is cut, and the time beside it is used.
            assert kernels[2] == ("Add1", 13.36)


def test_a_last_cell_that_may_be_cut_gets_a_note(tmp_path):
    kernels, notes = read_with_notes(tmp_path, b"Name,Duration(us)\na,1234.5\nb,12")
    assert kernels == [("a", 1234.5), ("b", 12)]
    assert "line 3 has no line end; check that its 'Duration(us)' is complete" in notes


def test_a_short_last_row_with_a_line_end_gets_a_note(tmp_path):
    kernels, notes = read_with_notes(tmp_path, b"Name,Duration(us),Block Dim\na,1234.5,8\nb,12\n")
    assert (len(kernels), "line 3 has fewer cells than the others" in notes) == (2, True)


def test_rows_without_their_empty_last_cells_are_whole(tmp_path):
    data = b"Name,Duration(us),Block Dim,Notes\na,1,8\nb,2,8"
    assert read_with_notes(tmp_path, data) == ([("a", 1), ("b", 2)], "")


def test_a_name_may_start_with_a_hash(tmp_path):
    kernels, notes = read_with_notes(tmp_path, b"Name,Duration(us)\n#1 mm,5\n# warm, twice\n")
    assert (kernels, "skipped 1 row" in notes) == ([("#1 mm", 5)], True)


def test_a_name_in_another_encoding_loses_no_time(tmp_path):
    text = "Name,Duration(us)\n残差,5\n"
    ((_, time_us),), notes = read_with_notes(tmp_path, text.encode("gbk"))
    assert (time_us, "--encoding" in notes) == (5, True)
    for encoding in ("gbk", "utf-16"):
        assert read_with_notes(tmp_path, text.encode(encoding), encoding) == ([("残差", 5)], "")
    for encoded, named in (("utf-16", "utf-8"), ("utf-8", "utf-16")):
        with pytest.raises(InputError, match="--encoding"):
            read_with_notes(tmp_path, text.encode(encoded), named)


@pytest.mark.parametrize("clock", ["1800", "1,800", "1.800"])
def test_a_clock_may_have_a_thousands_separator(tmp_path, clock):
    (tmp_path / "p.csv").write_text(f"Op Name;Task Duration(us);Current Freq\nmm;30;{clock}\n")
    assert [kernel.clock_mhz for kernel in read_kernels(tmp_path / "p.csv")] == [1800]


def test_milliseconds_and_shares_are_converted(tmp_path):
    text = "Name,Duration(ms),mac_ratio\nmm,2,75%\nlost,N/A,N/A\n"
    assert read(tmp_path, text) == [("mm", 2000, None, {"cube": 1500}), ("lost", None, None, {})]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no header"),
        ("Name;Duration(us)\na;1,234\n", "line 2.*two ways"),
        ("Name,Duration(us)\na,1\nb,fast\n", "line 3.*'fast'"),
        ("Name,Duration(us)\na,-1\n", "line 2"),
        ("Name,Duration(us)\na,1,5\n", "3 cells for 2"),
        ('Name,Duration(us)\n"a,1\nb,2\n', "line 2.*quote"),
        ("x" * 2**21, "limit"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_names_its_cause(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, text)


@pytest.mark.parametrize("given", ["", "op/OpBasicInfo_1.csv", "op/L2Cache.csv"])
def test_an_op_folder_is_one_kernel(tmp_path, given):
    (tmp_path / "op").mkdir()
    for name, text in (("OpBasicInfo_1", BASIC), ("PipeUtilization", PIPES), ("L2Cache", L2)):
        (tmp_path / "op" / f"{name}.csv").write_text(text)
    (kernel,) = read_kernels(tmp_path / given)
    assert (kernel.name, kernel.time_us, kernel.clock_mhz) == ("mm_0", 30.5, 1800)
    assert kernel.pipes_us == {"cube": 8, "mte2": 15}
    assert kernel.figures.l2_hit_rate == 0.75


def test_a_lone_per_core_file_gives_the_slowest_core(tmp_path):
    assert read(tmp_path, PIPES)[0][1] == 28


def test_a_pytorch_folder_is_not_counted_twice(tmp_path):
    for name in ("ASCEND_PROFILER_OUTPUT/kernel_details.csv", "PROF_1/out/op_summary_1.csv"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(SUMMARY)
    assert len(list(read_kernels(tmp_path))) == 2
