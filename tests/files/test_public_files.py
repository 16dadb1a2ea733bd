"""Real files through the real agent. The scripted reader can give an answer only if the evidence holds it."""

import pytest

from question_answering.errors import Unreadable
from question_answering.files.readers import read_file
from tests.files.conftest import ask_agent

CASES = [
    (
        "web/blog-v8.html",
        "Which spec is _start part of, in Emscripten's standalone mode?",
        "WASI",
        "",
    ),
    ("web/de-landwirt-latin1.html", "Wer ist der Autor, Sächsische Landesanstalt?", "Steffen PACHE", ""),
    ("web/docs-docker.html", "How long is the estimated reading time?", "6 minutes", ""),
    (
        "web/docs-sre-book.html",
        "What are the four golden signals of monitoring?",
        "latency, traffic, errors, and saturation",
        "",
    ),
    (
        "web/ja-nhk.html",
        "どこが相談する弁護士を決めておかなければなりませんか？",
        "児童相談所は",
        "",
    ),
    ("web/ko-donga.html", "디지털이엠씨 대표는 누구야?", "박채규", ""),
    ("web/ko-entermedia-1.html", "엘제이와 진실공방을 벌인 사람은 누구야?", "류화영", ""),
    ("web/ko-nate-euckr.html", "올림픽 소식이 가장 빠른 곳은 어디야?", "네이트", ""),
    ("web/news-arstechnica.html", "Which Pakistan-based developer wrote the blog post?", "Ammar Askar", ""),
    ("web/news-bbc.html", "Where will Obama address the African Union?", "Ethiopia", ""),
    ("web/news-guardian.html", "Which whale whisperer attended a stranding at seven?", "Hori Parata", ""),
    ("web/wikipedia-hermitian-matrix.html", "Who are Hermitian matrices named after?", "Charles Hermite", ""),
    ("web/wikipedia-mozilla.html", "When was Mozilla founded?", "February 28, 1998", ""),
    ("web/wikipedia-new-zealand.html", "What is the largest city of New Zealand?", "Auckland", ""),
    ("pdf/paper-two-column.pdf", "Which GPU does the MORAN take 10.4ms on?", "NVIDIA GTX-1080Ti", "p. 10"),
    ("pdf/table-warn-report.pdf", "In which city is the company Yamashiro?", "Los Angeles", "p. 15"),
    ("pdf/google-doc-table.pdf", "What is the capital of Austria?", "Vienna", "p. 1"),
    ("pdf/ko-text.pdf", "보험적용은 주거지를 출발하는 시점부터 최초 며칠 동안 적용돼?", "90일", "p. 1"),
    (
        "office/test.docx",
        "Which file format does the random table for parsing test purposes name?",
        "docx",
        "",
    ),
    ("office/test.pptx", "What is ColF where ColA is 13?", "18", "slide 3"),
    ("office/test.xlsx", "What is Gamma where Alpha is 76 and Delta is 42?", "33", "sheet Sheet1"),
    ("office/ja-shiftjis.csv", "三木英子の住所は？", "大阪", ""),
    ("office/titanic.csv", "What is the cabin of Karl Howell Behr?", "C148", ""),
    ("office/ko-sample.docx", "텍스트 데이터를 토큰으로 분할하는 도구는 뭐야?", "토크나이저", ""),
]


@pytest.fixture(scope="module")
def everything(public_files, tmp_path_factory):
    folders = [public_files / name for name in ("web", "pdf", "office")]
    files = [file for folder in folders for file in folder.iterdir() if ".expected" not in file.name]
    return {"documents": files, "index_dir": tmp_path_factory.mktemp("index")}


@pytest.mark.parametrize(("file", "question", "answer", "locator"), CASES, ids=[case[0] for case in CASES])
def test_each_file_is_found_among_the_others_and_cited(everything, file, question, answer, locator):
    result = ask_agent(question, answer, **everything)
    assert result["answer"] == answer
    cited = [
        (source["title"], source["locator"]) for source in result["sources"] if answer in source["quote"]
    ]
    assert (file.split("/")[1], locator) in cited


def test_an_encrypted_file_is_refused_for_that_reason(public_files):
    with pytest.raises(Unreadable, match="it is encrypted"):
        read_file(public_files / "pdf/password-protected.pdf")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pdf/scanned-huckleberry-finn.pdf", "I fell over a root and made a noise."),
        ("pdf/google-doc-table.pdf", "France: EUR (€); Vatican: -"),
        (
            "pdf/paper-two-column.pdf",
            "Table 4, Performance of the MORAN; Method: MORAN without FP; IIIT5K: 89.7",
        ),
    ],
)
def test_hard_pages(public_files, file, text):
    assert text in "\n".join(read_file(public_files / file).parts.values())


def test_the_titanic_table(everything):
    request = "Using the titanic file, survival rate and average age by class, I want to put it on a slide"
    script = {"analyst": "SELECT pclass, AVG(survived), AVG(age) FROM titanic GROUP BY pclass;"}
    output = ask_agent(request, task="table", script=script, **everything)["output"]
    for row in ("| 1 | 62.96% | 38.23 |", "| 2 | 47.28% | 29.88 |", "| 3 | 24.24% | 25.14 |"):
        assert row in output
    assert "all 891 rows" in output
    assert "177 row(s) with no Age" in output


@pytest.mark.parametrize(
    ("file", "question", "answer", "title"),
    [
        (
            "wikipedia_en_ray_charles_2015-06",
            "who wrote hit the road jack",
            "Percy Mayfield",
            "Hit the Road Jack",
        ),
        ("wikipedia_en_ray_charles_mini", "When was Ray Charles born?", "September 23, 1930", "Ray Charles"),
        ("wikibooks_be_new_namespaces", "З чаго гатуюць цыбульны суп?", "цыбулі", "Рэцэпт:Цыбульны суп"),
    ],
)
def test_each_zim_file_is_answered_from(public_files, monkeypatch, file, question, answer, title):
    pytest.importorskip("libzim")
    monkeypatch.setenv("QA_ZIM_PATH", str(public_files / "zim" / f"{file}.zim"))
    result = ask_agent(question, answer, tool="offline-wikipedia")
    assert (result["answer"], result["sources"][-1]["title"]) == (answer, title)
    assert "oldid=" in result["sources"][-1]["url"]
