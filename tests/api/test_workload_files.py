import json

import pytest

from cost_model import InputError
from tilewright.batch import read_item
from tilewright.inputs.workload_files.reader import read_rows

NO_DEFAULTS = {"chip": None, "workload": {}, "fixed": {}}
ADD = {"chip": "910b2", "workload": {"op": "add", "shape": [64, 1000], "dtype": "float16"}}
MATMUL = {
    "chip": "a3",
    "workload": {"op": "matmul", "m": 16, "n": 4096, "k": 64, "dtype": "bfloat16"},
    "fixed": {"cores": 4},
}
CSV = """\
op,shape,dtype,chip,m,n,k,cores
add,"64,1000",float16,910b2,,,,
matmul,,bfloat16,a3,16,4096,64,4
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="workloads.txt"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        "sep=;\n" + CSV.replace(",", ";").replace('"64;1000"', "64,1000"),
        CSV.replace(",", "\t").replace('"64\t1000"', "64×1000"),
        "Shapes of the model, by layer\n\n" + CSV.replace("\nmatmul", "\n,,,\n# cube\nmatmul"),
        CSV.replace("op,shape,dtype,chip", "OP Type, Shape ,Data Type,SoC_Version"),
        CSV.replace('"64,1000"', "[64,1000]").replace("4096", '"4,096"').replace(",4\n", ",4.0"),
        CSV.replace(",,,,", ",NaN,N/A,-").replace("cores", "cores,notes").replace(",4\n", ",４,hi"),
        CSV.replace("\nmatmul", f"\n{CSV.split()[0]}\nmatmul"),
        CSV.replace("\nmatmul", f"\n\ufeff{CSV.split()[0]}\nmatmul"),
        f"{json.dumps(ADD)}\n\n{json.dumps(MATMUL)}",
        f"{json.dumps(ADD)}\r\n" + json.dumps({"chip": "a3", "cores": 4, **MATMUL["workload"]}),
        json.dumps([ADD, MATMUL], indent=2),
        json.dumps({"items": [ADD, MATMUL]}),
    ],
    ids=lambda _: "",
)
def test_a_file_as_users_save_it_reads_as_the_clean_one(saved, text):
    rows, _ = read_rows(saved(text))
    found = [read_item(row.request(NO_DEFAULTS)) for row in rows]
    assert found == [read_item({"fixed": {}} | each) for each in (ADD, MATMUL)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "has no header"),
        ("add,64,float16\n", "has no header"),
        ("op,shape\n", "contains no workloads"),
        (CSV.replace("cores", "coers"), "'coers' is not known; did you mean cores?"),
        (CSV.replace("cores", "Shape"), "2 columns for shape"),
        (CSV.encode("utf-16"), "is not utf-8 text; give --encoding"),
    ],
    ids=lambda _: "",
)
def test_a_file_that_cannot_be_read_says_why(saved, text, expected):
    with pytest.raises(InputError, match=r"workloads\.txt") as refused:
        read_rows(saved(text))
    assert expected in refused.value.message


@pytest.mark.parametrize("remote", [False, True], ids=["here", "through a service"])
def test_a_bad_row_loses_no_other(cli, api, saved, request, remote):
    path = saved(
        "name,op,shape,chip\n"
        "first,add,64x1000,\n"
        "unquoted,add,64,1000,910b2\n"
        'unclosed,add,"64,1000\n'
        "typo,add,64,910b9\n"
        "last\x1b[2J,add,64x1000,910b2\n"
    )
    flags = ["--from", path, "--chip", "910b2", "--dtype", "float16"]
    flags += ["--server", request.getfixturevalue("server").url] if remote else []
    status, out, errors = cli("recommend", *flags, "--format", "json")
    first, unquoted, unclosed, typo, last = json.loads(out)["items"]
    expected = api.post("/v1/recommend", json=ADD).json()
    assert (status, first["recommendation"], last["recommendation"]) == (2, expected, expected)
    assert (first["name"], first["line"], last["line"]) == ("first", 2, 6)
    assert "put quotes around a shape" in unquoted["detail"][0]["msg"]
    assert "never closed" in unclosed["detail"][0]["msg"]
    assert typo["detail"][0]["loc"] == ["chip"]
    assert f"{path}:5: chip: '910b9'" in errors
    _, table, _ = cli("recommend", *flags)
    assert (table.count("refused"), table.count("ascend910b2"), "\x1b" in table) == (3, 2, False)


def test_an_unclosed_quote_in_a_long_file_loses_one_row(saved):
    rows, _ = read_rows(saved('op,shape\nadd,"8\n' + "add,1024x1024\n" * 10_000))
    assert (len(rows), [row.line for row in rows if row.problem]) == (10_001, [2])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("name,op,shape\n#1,add,64\n# 2 mlp,add,[8,8]\n", ["#1", "# 2 mlp"]),
        ("#,op,shape,name\n#1,add,64,a\n", ["a"]),
        ("chip,op,shape,name\n#N/A,add,64,a\n#REF!,add,64,b\n", ["a", "b"]),
        ("name,op,shape\nsum,add,64\n", ["sum"]),
    ],
    ids=range(4),
)
def test_a_row_that_only_looks_like_a_remark_is_read(saved, text, names):
    rows, notes = read_rows(saved(text))
    assert [row.name for row in rows] == names
    assert not any("comments" in note for note in notes)


@pytest.mark.parametrize(
    "text",
    [
        "name,op,shape\n# attention, decode, long\na,add,64\nTotal,,64\n",
        "op,shape,name\n#add,64,old\nadd,64,a\n# the end\n",
    ],
    ids=range(2),
)
def test_comments_and_totals_are_named_in_a_note(cli, saved, text):
    flags = ["--chip", "910b2", "--dtype", "half", "--format", "json"]
    status, out, errors = cli("recommend", "--from", saved(text), *flags)
    assert (status, [item["name"] for item in json.loads(out)["items"]]) == (0, ["a"])
    assert "lines skipped as comments or totals: 2, 4" in errors


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("op;m;n;k\nmatmul;4.000;64;64\n", "4.000 can be read in two ways"),
        ('op,shape\nadd,"64,10', "never closed"),
        ('op,shape\nadd,"8\nadd,"9\n', "never closed"),
    ],
    ids=range(3),
)
def test_a_row_in_doubt_is_refused(saved, text, words):
    rows, _ = read_rows(saved(text))
    assert [words in row.problem.message for row in rows] == [True] * text.count("\n", 0, -1)


def test_a_cell_may_hold_several_lines(saved):
    rows, _ = read_rows(saved('name,op,shape\n"a,\nb",add,8\nc,add,9\n'))
    assert [(row.line, row.name) for row in rows] == [(2, "a,\nb"), (4, "c")]


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le", "UTF8"])
@pytest.mark.parametrize(
    "text", ["name,op,shape\r\n残差,add,64\r\n", '{"name": "残差", "op": "add", "shape": [64]}']
)
def test_another_encoding_is_read_when_it_is_named(saved, text, encoding):
    (row,), _ = read_rows(saved(text.encode(encoding)), encoding)
    assert (row.name, row.keys["op"]) == ("残差", "add")


@pytest.mark.parametrize(
    ("encoding", "status", "words"),
    [("gbk", 0, "残差"), ("ansi?", 2, "--encoding"), ("hex", 2, "not a text encoding")],
)
def test_the_encoding_is_a_flag(cli, saved, encoding, status, words):
    path = saved("name,op,shape,dtype,chip\n残差,add,64,half,910b2\n".encode("gbk"))
    found, out, errors = cli("recommend", "--from", path, "--encoding", encoding)
    assert (found, words in out + errors) == (status, True)


def test_a_broken_json_line_loses_no_other(cli, saved):
    path = saved(f'{{"chip": \n{json.dumps(ADD)}\n[]\n', "workloads.jsonl")
    status, out, _ = cli("recommend", "--from", path, "--format", "json")
    answered = ["recommendation" in item for item in json.loads(out)["items"]]
    assert (status, answered) == (2, [False, True, False])
    assert cli("recommend", "--from", saved(json.dumps(ADD)))[0] == 0
