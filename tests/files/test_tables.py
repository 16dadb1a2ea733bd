"""Tables from the file to the report. The model's query is scripted; `benchmarks/tables.py` tries a real one."""

import re
import threading
import unicodedata
import zipfile
from datetime import date
from types import SimpleNamespace

import openpyxl
import pytest
import sqlglot
import xlwt
from llguidance import LLMatcher, LLTokenizer

from benchmarks.tables import file_at
from question_answering.errors import Stopped, ToolError
from question_answering.files.readers import delimited, read_file, sheet_layout, sheets
from question_answering.judging import NoJudges
from question_answering.llm.bound import bind
from question_answering.llm.sampling import grammar_for
from question_answering.prompts.tables import ANALYST, KOREAN_ANALYST
from question_answering.request import Request, Task
from question_answering.run import Options, Run, running
from question_answering.settings import Settings
from question_answering.tools import tables
from question_answering.tools.tables import engine, relations
from question_answering.tools.tables.grammar import shape_for
from tests.scripted import ScriptedModel

ORDERS = """Date,City,Item,Units,Price,Paid
2023-03-25,Seoul,tea,3,10.5,yes
2023-07-14,Busan,tea,12,20,no
2024-01-15,Seoul,rice,1500,,yes
2024-01-20,seoul,rice,7,30,no
2024-12-31,Daegu,sea salt,-2,1000.5,yes
"""
PLAIN = "도시,금액\n서울,1250.5\n부산,20\n서울,3\n"


class Analyst:
    """Writes files into a folder, and asks about all of them with a model that gives these queries in turn."""

    def __init__(self, folder):
        self.folder, self.judges = folder, NoJudges()

    def file(self, content, name="t.csv"):
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def book(self, hidden=(), **sheets):
        """A cell may be a value with its number format."""
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name in hidden else "visible"
            for down, row in enumerate(rows, 1):
                for across, cell in enumerate(row, 1):
                    value, shape = cell if isinstance(cell, tuple) else (cell, "General")
                    sheet.cell(down, across, value).number_format = shape
        book.save(self.folder / "t.xlsx")
        return self

    def __call__(self, *queries, question="How much?", language="en", adder="row", **options):
        self.model = ScriptedModel(
            script={"adder": adder, "analyst": [q if q == "NONE" or ";" in q else f"{q};" for q in queries]}
        )
        run = Run(question, Options(**options), request=Request(question, Task.TABLE, question, language))
        run.bound_model, run.judges = bind(self.model, run), self.judges
        with running(run):
            return tables.answer(question, [*map(file_at, sorted(self.folder.iterdir()))], Settings())


@pytest.fixture
def ask(folder):
    return Analyst(folder)


@pytest.fixture
def orders(ask):
    return ask.file(ORDERS)


@pytest.mark.parametrize(
    ("query", "value"),
    [
        ("SELECT COUNT(*) FROM t", "5"),
        ("SELECT MEDIAN(price) FROM t", "25"),
        ("SELECT SUM(units) FROM t WHERE city = 'SEOUL'", "1,510"),
        ("SELECT SUM(units) FROM t WHERE city != 'seoul'", "10"),
        ("SELECT SUM(units) FROM t WHERE item = 'teas'", "15"),
        ("SELECT SUM(units) FROM t WHERE item = 'salt'", "-2"),
        ("SELECT SUM(units) FROM t WHERE item = 'Busan'", "12"),
        ("SELECT SUM(units) FROM t WHERE item NOT LIKE '%SALT'", "1,522"),
        ("SELECT SUM(units) FROM t WHERE YEAR(date) = 2023", "15"),
        ("SELECT SUM(units) FROM t WHERE date LIKE '2024-01%'", "1,507"),
        ("SELECT COUNT(price > 15) FROM t", "3"),
        ("SELECT COUNT(*) FROM t WHERE price > (SELECT AVG(price) FROM t)", "1"),
        ("SELECT 100 * AVG(paid = 'yes') FROM t WHERE city = 'Seoul'", "66.67%"),
        ("SELECT AVG(paid = 'no') FROM t", "40%"),
        ("SELECT 100 * COUNT(*) / COUNT(*) FROM t WHERE item = 'tea'", "40%"),
        ("SELECT COUNT(*) FROM t WHERE date < CURRENT_DATE - INTERVAL 1 DAY", "5"),
        ("SELECT SUM(units) / COUNT(*) FROM t WHERE item = 'tea'", "7.5"),
        ("SELECT CORR(units, price) FROM t WHERE item = 'tea'", "1"),
        ("SELECT city FROM t GROUP BY city ORDER BY SUM(price) DESC LIMIT 1", "Daegu"),
        ("SELECT item FROM t WHERE row_no = (SELECT row_no FROM t WHERE city = 'Busan') + 1", "rice"),
    ],
)
def test_a_query_is_run_over_every_row(orders, query, value):
    assert orders(query, question="in 2023?").value == value


def test_the_report_says_what_was_computed_over_which_rows(orders):
    found = orders("SELECT AVG(price) FROM t WHERE city = 'seoul' AND date > '2023-01-01'")
    assert found.report == (
        "Average Price: **20.25**\n\nComputed from 3 of the 5 rows of t.csv [1]: "
        "where City = Seoul and Date > 2023-01-01. Left out: 1 row(s) with no Price."
    )
    assert found.working.startswith("SELECT AVG(price) FROM t WHERE city = 'Seoul'")
    (source,) = found.sources
    assert source.private and "Price: 10.5" in source.text and "Busan" not in source.text


def test_the_report_is_in_the_askers_language(orders):
    orders("SELECT SUM(units) FROM t")
    assert orders("SELECT AVG(price) FROM t", language="ko").report == (
        "Price 평균: **265.25**\n\nt.csv의 5개 행 전체로 계산했습니다 [1]. Price 값이 없는 1개 행은 제외했습니다."
    )


def test_groups_come_as_a_table_with_a_chart(orders):
    report = orders("SELECT SUM(units) AS n FROM t GROUP BY city").report
    assert "| City | Total Units |\n| --- | --- |\n| Seoul | 1,510 |\n| Busan | 12 |" in report
    assert "<!-- chart: bar -->" in report
    assert "chart: line" in orders("SELECT STRFTIME(date, '%Y-%m'), SUM(units) FROM t GROUP BY 1").report
    assert (
        "chart: pie"
        in orders("pie chart. rows by paid. Groups: paid. SELECT paid, COUNT(*) FROM t GROUP BY 1").report
    )
    assert "chart" not in orders("SELECT item, units FROM t").report
    assert "chart: bar" in orders("SELECT units, item FROM t ORDER BY units DESC LIMIT 3").report


@pytest.mark.parametrize(
    "query", ["SELECT name, MAX(age) FROM t", "SELECT name FROM t ORDER BY age DESC LIMIT 1"]
)
def test_the_highest_comes_with_its_figure_and_its_ties(ask, query):
    report = ask.file("name,age\nAl,9\nBo,40\nCy,\nDi,40\n")(query).report
    assert "| Bo | 40 |\n| Di | 40 |\n\n" in report and "a tie" in report


def test_a_bare_highest_figure_names_its_row(ask):
    found = ask.file("name,age\nAl,9\nBo,40\nCy,12\n")("SELECT MAX(age) FROM t")
    assert found.report.startswith("Highest age: **40**  \nname: **Bo**\n\n")
    assert (found.value, found.sources[0].text) == ("40", "| name: Bo; age: 40")


def test_means_that_differ_are_not_shown_alike(ask):
    ask.file("lot,mass\na,104.971\na,104.973\nb,104.974\n")
    assert (
        "| a | 104.972 |\n| b | 104.974 |"
        in ask("SELECT lot, ROUND(AVG(mass), 1) FROM t GROUP BY lot").report
    )


def test_tables_of_two_files_are_joined(orders):
    orders.file("City,Zone\nSeoul,north\nBusan,south\nDaegu,south\n", "zones.csv")
    found = orders("SELECT SUM(a.units) FROM t a JOIN zones b ON a.city = b.city WHERE b.zone = 'South'")
    assert (found.value, [source.title for source in found.sources]) == ("10", ["t.csv", "zones.csv"])


def test_a_column_of_a_lookup_table_brings_its_join(orders):
    orders.file("City,Zone\nSeoul,north\nBusan,south\nDaegu,south\n", "zones.csv")
    found = orders("SELECT SUM(units) FROM t WHERE zone = 'south'")
    assert found.value == "10" and "joined on City" in found.report


@pytest.mark.parametrize(
    "query",
    [
        "SELECT SUM(units) - SUM(units) FROM t WHERE YEAR(date) = 2023 AND YEAR(date) = 2024",
        "SELECT SUM(units) FROM t WHERE YEAR(date) = 2024 AND YEAR(date) > 2023",
    ],
)
def test_a_muddled_difference_becomes_a_comparison(orders, query):
    report = orders(query, question="growth from 2023 to 2024").report
    assert "| 2023 | 15 |\n| 2024 | 1,505 |\n\n2024 is higher than 2023 by 1,490 (9933.3%)." in report


def test_the_groups_that_the_model_named_are_kept_apart(orders):
    report = orders("units by paid. Groups: paid. SELECT SUM(units) FROM t").report
    assert "| yes | 1,501 |\n| no | 19 |" in report
    assert "| yes | 1,501 |" in orders("SELECT SUM(units) FROM t WHERE paid = 'yes' - 'no'").report
    assert orders("kinds. Groups: paid. SELECT COUNT(DISTINCT paid) FROM t").value == "2"


@pytest.mark.parametrize(
    ("adder", "rows"), [("total", "| b | 8 |\n| a | 5 |"), ("row", "| a | 5 |\n| b | 4 |")]
)
def test_the_model_says_whether_the_most_is_a_total(ask, adder, rows):
    ask.file("team,n\na,5\nb,4\nb,4\n")
    assert rows in ask("SELECT team, MAX(n) FROM t GROUP BY team", adder=adder).report


STALL = """Date,Item,Qty,Takings
2025-05-03,Honey,2,17
2025-05-03,Jam,9,45
2025-05-03,Fuel,1,30
2025-05-10,Honey,8,68
2025-06-07,Honey,1,8
2025-06-07,Candle,1,12
"""


@pytest.fixture
def stall(ask, judges):
    ask.judges = judges
    return ask.file(STALL)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT MAX(takings) FROM t",
        "SELECT MAX(takings), MAX(date) FROM t",
        "SELECT date, takings FROM t ORDER BY takings DESC LIMIT 1",
        "SELECT DATE_TRUNC('day', date), MAX(takings) FROM t GROUP BY 1 LIMIT 1",
    ],
)
def test_the_best_day_is_not_the_largest_row(stall, query):
    report = stall(query, question="our best day?", adder="total").report
    assert report.startswith("Date: **2025-05-03**  \nTotal Takings: **92**")
    assert "**68**" in stall(query, question="our largest sale in a day?").report


@pytest.mark.parametrize("query", ["SELECT MAX(takings) FROM t", "SELECT MAX(takings), MAX(date) FROM t"])
def test_the_largest_row_of_a_day_comes_with_the_other_reading(stall, query):
    assert "added up, the highest is 2025-05-03, with 92." in stall(query, question="best single day").report
    assert "added up" not in stall(query, question="largest sale").report


def test_a_count_of_rows_comes_with_the_things_in_them(stall):
    found = stall("SELECT COUNT(*) FROM t WHERE item = 'Honey'", question="how many jars of honey")
    assert found.report.startswith("Number of rows: **3**  \nTotal Qty: **11**")


def test_a_list_of_bare_amounts_comes_after_its_total(stall):
    report = stall("SELECT takings FROM t WHERE MONTH(date) = 6", question="and june?").report
    assert report.startswith("Total Takings: **20**\n\n| Takings |")
    assert "Cells: MONTH(date) = 6\n" in stall.model.prompts("analyst")[0]


def test_the_value_that_the_question_names_replaces_another(stall):
    assert stall("SELECT SUM(qty) FROM t WHERE item = 'Jam'", question="jars of honey sold").value == "11"


def test_a_value_is_matched_by_meaning_and_an_unrelated_one_gives_no_figure(stall):
    assert (
        stall("SELECT SUM(takings) FROM t WHERE item = 'Fuel'", question="what went on petrol").value == "30"
    )
    assert "Cells: item = 'Fuel'" in stall.model.prompts("analyst")[0]
    with pytest.raises(ToolError, match=r"cannot tell which Item you mean\. It has Honey, Jam"):
        stall("SELECT SUM(takings) FROM t WHERE item = 'Fuel'", question="takings for umbrellas")


def test_a_dropped_condition_gets_a_second_look(ask, judges):
    ask.file("구분,금액\n수입,900\n지출,20\n지출,30\n").judges = judges
    whole = "How much was spent? total. Groups: none. SELECT SUM(금액) FROM t"
    assert ask(whole, f"{whole} WHERE 구분 = '지출'", question="얼마 썼어?").value == "50"
    assert "Cells: 구분 = '지출'" in ask.model.prompts("analyst")[1]
    assert ask(whole, question="얼마 썼어?").value == "950"


def test_a_line_total_is_not_multiplied_again(ask):
    ask.file("bags,price,total,rate\n2,5,10,2\n3,4,12,2\n1,7,7,2\n")
    products = ["total * price * bags", "bags * total", "bags * price", "total * rate"]
    assert [ask(f"SELECT SUM({product}) FROM t").value for product in products] == ["29", "29", "29", "58"]


def test_a_number_that_was_made_up_gives_no_figure(orders):
    with pytest.raises(ToolError, match="Nothing was calculated"):
        orders("SELECT SUM(price * 29.1) FROM t", "SELECT SUM(price) FROM t", question="our profit")


@pytest.mark.parametrize("form", ["SELECT ({}) - ({})", "{} - ({})"])
def test_a_difference_shows_both_its_sides(orders, form):
    sides = [f"SELECT SUM(units) FROM t WHERE MONTH(date) = {month}" for month in (7, 1)]
    assert orders(form.format(*sides)).report.startswith(
        "Difference: **1,495**  \nTotal Units, where month of Date = 7: **12**  \nTotal Units, where month of Date = 1"
    )


def test_a_stray_alias_a_position_past_the_end_and_the_only_year_do_no_harm(ask):
    query = "SELECT SUM(p.qty) FROM t WHERE YEAR(date) = 2025 GROUP BY item ORDER BY 2 DESC LIMIT 1"
    assert ask.file(STALL)(query).report.startswith("Item: **Honey**  \nTotal Qty: **11**\n")


def test_a_share_that_is_upside_down_is_asked_for_again(orders):
    wrong = "SELECT COUNT(*) * 100.0 / SUM(CASE WHEN units < 5 THEN 1 ELSE 0 END) FROM t"
    assert orders(wrong, "SELECT AVG(units < 5) FROM t").value == "40%"


def test_a_year_that_was_not_asked_for_is_no_filter(orders):
    assert (
        orders("SELECT SUM(units) FROM t WHERE YEAR(date) = 2023", "SELECT SUM(units) FROM t").value
        == "1,520"
    )


def test_a_ranking_of_numbers_names_its_rows(ask):
    ask.file("id,name,age\n1,Al,9\n2,Bo,40\n3,Cy,12\n")
    assert "| Bo | 2 | 40 |\n| Cy | 3 | 12 |" in ask("SELECT id, age FROM t ORDER BY age DESC LIMIT 2").report


def test_a_blank_is_not_the_value_that_is_left_out(ask):
    assert ask.file("a,code\nx,A1\ny,\nz,B2\n")("SELECT COUNT(*) FROM t WHERE code != 'A1'").value == "2"


def test_the_model_sees_the_tables_first_and_the_cells_that_the_question_names(ask):
    ask.file("Full Name,Order\n" + "".join(f"Guest {n},{n}\n" for n in range(50)) + '"Roig, Ana",7\n')
    ask("SELECT order_ FROM t LIMIT 1", question="what did ana roig order")
    prompt, shape = ask.model.prompts("analyst")[0], ask.model.requests[0].shape
    assert prompt.startswith("Table t (51 rows)\n")
    assert prompt.endswith("Cells: full_name = 'Roig, Ana'\nQuestion: what did ana roig order")
    assert shape.accepts("SELECT COUNT(*) FROM t WHERE full_name = 'O''Neil';")
    assert not shape.accepts("SELECT SUM(weight) FROM t;")
    assert not shape.accepts("SELECT * FROM read_csv('t.csv');")


@pytest.mark.parametrize("role", [ANALYST, KOREAN_ANALYST], ids=["en", "ko"])
def test_the_grammar_allows_every_example_and_no_total_in_a_condition(role):
    prompts = "".join(prompt for prompt, _ in role.examples)
    columns = [
        SimpleNamespace(id=name, kind=kind.lower(), doubt="")
        for name, kind in re.findall(r"(?m)^(\w+)(?::| ([A-Z]+))", prompts)
    ]
    named = [SimpleNamespace(id=name, columns=columns) for name in re.findall(r"Table (\w+)", prompts)]
    shape = shape_for(named, may_decline=True, translates=role is KOREAN_ANALYST)

    def allowed(reply):
        matcher = LLMatcher(LLTokenizer("byte"), grammar_for(shape), log_level=0)
        return matcher.consume_tokens(list(reply.encode())) and matcher.is_accepting()

    assert [reply for _, reply in role.examples if not (allowed(reply) and shape.accepts(reply))] == []
    assert not allowed("by month. Groups: none. SELECT MONTH(fine) FROM loans;")
    assert not allowed("long loans. Groups: none. SELECT days FROM loans WHERE days > AVG(days);")


@pytest.mark.parametrize("text", [ORDERS, PLAIN], ids=["dates", "no-dates"])
def test_the_grammar_of_a_lone_table_has_no_join(ask, text):
    ask.file(text)("SELECT COUNT(*) FROM t")
    matcher = LLMatcher(LLTokenizer("byte"), grammar_for(ask.model.requests[0].shape), log_level=0)
    assert matcher.consume_tokens(list(b"rows. Groups: none. SELECT COUNT(*) FROM t"))
    assert not matcher.consume_tokens(list(b" JOIN"))


def test_a_question_that_is_not_about_the_tables_gets_nothing(orders):
    assert orders("NONE") is None


def test_the_model_sees_what_went_wrong_and_tries_again(orders):
    found = orders(
        "SELECT SUM(item) FROM t", "SELECT SUM(units) FROM t WHERE paid = '1'", "SELECT SUM(units) FROM t"
    )
    _, second, third = orders.model.prompts("analyst")
    assert "item holds text" in second and "It has 'yes', 'no'" in third
    assert found.value == "1,520"


@pytest.mark.parametrize("condition", ["city = 'Jeju'", "city IN ('Seoul', 'Jeju')", "city LIKE '%Jeju%'"])
def test_a_value_that_is_nowhere_gives_no_figure(orders, condition):
    with pytest.raises(ToolError, match=r'No row has "Jeju" in City.*Seoul, Busan, Daegu'):
        orders(
            f"SELECT COUNT(*) FROM t WHERE {condition}", "SELECT COUNT(*) FROM t", question="orders in jeju"
        )


def test_no_rows_is_said_and_is_no_total(orders):
    assert "No row meets the condition" in orders("SELECT COUNT(*) FROM t WHERE units = 99").report
    with pytest.raises(ToolError, match="year of Date = 1999"):
        orders("SELECT SUM(units) FROM t WHERE YEAR(date) = 1999", question="in 1999")


def test_cells_stay_text_in_the_report(ask):
    report = ask.file("a,b\n[1] **x**,y|z\nq,r\n")("SELECT a, b FROM t").report
    assert r"| (1) \*\*x\*\* | y\|z |" in report


def test_a_long_result_says_how_much_is_not_shown(ask):
    assert "30 more rows are not shown" in ask.file("a,b\n" + "x,1\n" * 130)("SELECT * FROM t").report


def test_the_engine_reads_no_file(orders, folder):
    with engine.engine_for([]) as database, pytest.raises(engine.BadQuery, match="disabled"):
        database.rows(sqlglot.parse_one(f"SELECT * FROM read_csv('{folder / 't.csv'}')", read="duckdb"))


ENDLESS = "SELECT SUM(a.n * b.n + c.n * d.n) FROM t a, t b, t c, t d"
MANY = "n\n" + "".join(f"{n}\n" for n in range(1, 3000))


def test_stop_ends_the_query_itself(ask, monkeypatch):
    stop, started = threading.Event(), []

    def start(work, start=engine.start):
        started.append(start(work))
        stop.set()
        return started[-1]

    monkeypatch.setattr(engine, "start", start)
    with pytest.raises(Stopped):
        ask.file(MANY)(ENDLESS, stop=stop)
    assert [work.done() for work in started] == [True]


def test_a_query_that_runs_too_long_is_ended(ask, monkeypatch):
    monkeypatch.setattr(engine, "MAX_SECONDS", 0)
    with pytest.raises(ToolError, match="Nothing was calculated"):
        ask.file(MANY)(ENDLESS)


def test_a_file_is_read_once_until_it_changes(orders, monkeypatch):
    reads = []
    read = relations.read_tables
    monkeypatch.setattr(relations, "read_tables", lambda *given: reads.append(given) or read(*given))
    assert [orders("SELECT SUM(units) FROM t").value for _ in range(2)] == ["1,520"] * 2
    assert (orders.file("Units\n4\n5\n")("SELECT SUM(units) FROM t").value, len(reads)) == ("9", 2)


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        unicodedata.normalize("NFD", PLAIN),
        "sep=;\n도시;금액\n서울;1.250,5\n부산;20\n서울;3\n",
        f"2024년 매출,\n\n{PLAIN}\n합계,1273.5\n\n출처: 영업팀\n",
        '도시,금액\n서울,"₩1,250.5"\n부산,20원\n 서울 ,₩３\n',
        PLAIN.encode("cp949"),
    ],
    ids=["bom", "utf-16", "decomposed", "semicolons", "title-and-total", "units", "cp949"],
)
def test_a_table_as_people_save_it_gives_the_same_result(ask, data):
    found = ask.file(data)("SELECT SUM(금액) FROM t WHERE 도시 = '서울'", language="ko")
    assert found.value.lstrip("₩").rstrip("0") == "1,253.5"


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ("North,1\nNorth,2\nNorth Total,3\nSouth,4\nSouth Total,4\nGrand Total,7", "7"),
        ("서울,1\n서울,2\n서울 요약,3\n부산,4\n총합계,7", "7"),
        ("가람,1\n나래,2\n다온,4\n평균,2.3", "7"),
        ("a,1\nb,2\nTotal,3\nc,1\nd,3\nTotal,4", "7"),
        ("Total,7\na,1\nb,2\nc,4", "7"),
        ("a,1\nb,2\nc,4\nTotal,6", "7"),
        ("Good,1\nPoor,2\nAverage,4", "7"),
        ("Esso,1\nShell,2\nColgate Total,4", "7"),
        ("Esso,1\nTotal,2\nShell,4", "7"),
        ("Esso,4\nShell,2\nTotal,1", "7"),
        ('"rush,1\nb,2\n"late,4', "7"),
        ('a,1\n",2\nb,3\n",1', "7"),
        ('5" nail,1\n"Big" box,2\n3" nail,4', "7"),
        ('"one, two\nthree, four",3\nb,4', "7"),
        ("a,700\nb,1,300\nc,2,000,000", "2,002,000"),
        ("a,1\nb,2\n\nc,4", "7"),
        ("a,1\nb,2\n\nkind,size\nc,4", "7"),
        ("a,3\nb,4\n\nReturns\nkind,count\na,1\nb,2", "7"),
        ("a,1:45\nb,30:30", "32:15"),
        ("a,(5)\nb,12", "7"),
    ],
)
def test_each_row_of_a_csv_file_counts_once(ask, rows, total):
    assert ask.file(f"kind,size\n{rows}\n")("SELECT SUM(size) FROM t").value == total


@pytest.mark.parametrize(
    ("text", "rows"),
    [("Al,10\nBo,5\n", "2"), ("city,2023,2024\nX,2000,5\n", "1"), ("day,1,2,3\nX,4,9,2\n", "1")],
)
def test_a_first_line_of_data_is_no_header(ask, text, rows):
    assert ask.file(text)("SELECT COUNT(*) FROM t").value == rows


@pytest.mark.parametrize(
    ("text", "query", "cause"),
    [
        ("a;n\nx;1.234\ny;2.500\n", "SUM(n) FROM t", '"1.234" in n can be read in two ways'),
        ("a,n\n01/02/2024,1\n03/04/2024,2\n", "SUM(n) FROM t WHERE MONTH(a) = 1", '"01/02/2024" in a'),
        ("a,n\nx,$5\ny,€6\n", "a FROM t ORDER BY n LIMIT 1", r"n mixes \$, €"),
        ("a,n\nx,1\nRoig, Ana,2\ny,3\n", "SUM(n) FROM t", "Line 3 has 3 cells"),
    ],
)
def test_what_is_ambiguous_is_not_guessed(ask, text, query, cause):
    with pytest.raises(ToolError, match=cause):
        ask.file(text)(f"SELECT {query}")


@pytest.mark.parametrize(
    "days", ["13/02/2024 01/03/2024", "2/13/24 3/1/24", "2024.2.13 2024.3.1", "13-Feb-24 1-Mar-24"]
)
def test_dates_are_read_in_the_order_that_their_column_shows(ask, days):
    ask.file("day,n\n{},1\n{},2\n".format(*days.split()))
    assert ask("SELECT SUM(n) FROM t WHERE MONTH(day) = 3").value == "2"


@pytest.mark.parametrize("middle", ["", "Subtotal,5\n", "\n", '"two\nlines",0\n'])
def test_a_long_file_gives_the_same_by_either_parser(ask, monkeypatch, middle):
    monkeypatch.setattr(delimited, "LONG_CHARS", 100)
    monkeypatch.setattr(delimited, "_ENDS_CHARS", 60)
    text = "Birds\nname,size\n" + "heron,2\n" * 90 + middle + " Heron ,2\n" * 90 + "Total,360\n"
    assert bool(sheets.tables(text.encode(), "csv")[0].bulk) == (not middle)
    assert ask.file(text)("SELECT SUM(size) FROM t WHERE name = 'heron'").value == "360"


def test_rows_past_those_searched_are_still_counted(ask, folder, monkeypatch):
    monkeypatch.setattr(sheets, "SEARCHED_ROWS", 10)
    assert ask.file("name,size\n" + "heron,2\n" * 900)("SELECT SUM(size) FROM t").value == "1,800"
    assert "first 10 rows are searched" in read_file(folder / "t.csv").unread


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_too_many_cells_are_refused(ask, monkeypatch, kind):
    monkeypatch.setattr(sheet_layout, "MAX_CELLS", 100)
    ask.book(S=[["heron", 2]] * 51) if kind == "xlsx" else ask.file("heron,2\n" * 51)
    with pytest.raises(ToolError, match="more than 100 cells"):
        ask("NONE")


def test_a_figure_with_a_unit_is_not_added_to_bare_ones(ask):
    assert "| k | 5 |\n| – | 500 |" in ask.file("a,n\nx,5k\ny,300\nz,200\n")("SELECT SUM(n) FROM t").report


def test_a_hidden_sheet_is_left_out_and_named(ask):
    found = ask.book(["Old"], Old=[["a", "n"], ["x", 2]], New=[["a", "n"], ["x", 3]])("SELECT SUM(n) FROM t")
    assert found.value == "3" and "hidden sheets (Old)" in found.report


def test_sheets_of_one_layout_are_one_table_without_their_summary(ask):
    costs = {"May": 1.234, "June": 2, "July": 4}
    ask.book(**{name: [["a", "n"], ["x", n]] for name, n in costs.items()}, All=[["a", "n"], ["x", 7.234]])
    assert ask("SELECT SUM(n) FROM t").value == "7.234"
    assert ask("SELECT SUM(n) FROM t WHERE sheet = 'june'").value == "2"


@pytest.mark.parametrize(
    "rows",
    [
        [["a", "n"], ["x", 1], ["y", 2], [], [], ["b", "m"], ["z", 50]],
        [["a", "n", None, "b", "m"], ["x", 1, None, "z", 50], ["y", 2]],
    ],
)
def test_two_tables_on_a_sheet_are_kept_apart(ask, rows):
    ask.book(S=rows)
    assert [ask(f"SELECT {rest}").value for rest in ("SUM(n) FROM t", "SUM(m) FROM t_2")] == ["3", "50"]


FORMATTED = [
    ["Code", "Cost", "Hours", "Margin", "Day"],
    [(42, "00000"), (5, '"$"0.00'), (1.5, "[h]:mm"), (12.5, '0.0"%"'), (date(2024, 2, 1), "dd/mm/yyyy")],
    [(7, "00000"), (6, "[$€-2] 0.00"), (1 / 32, "[h]:mm"), (0.075, "0.0%"), (date(2024, 3, 1), "dd/mm/yyyy")],
]


def as_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for down, row in enumerate(FORMATTED):
        for across, cell in enumerate(row):
            value, shape = cell if isinstance(cell, tuple) else (cell, "General")
            sheet.write(down, across, value, xlwt.easyxf(num_format_str=shape))
    book.save(path)


def as_ods(path):
    def row(*cells):
        inner = "".join(f"<t:table-cell {given}><x:p>{text}</x:p></t:table-cell>" for given, text in cells)
        return f'<t:table-row>{inner}<t:table-cell t:number-columns-repeated="16000"/></t:table-row>'

    def data(code, cost, sign, hours, margin, day):
        return row(
            (f'o:value-type="float" o:value="{code}"', f"{code:05}"),
            (f'o:value-type="currency" o:currency="{sign}" o:value="{cost}"', cost),
            (f'o:value-type="time" o:time-value="PT{hours}M00S"', hours),
            (f'o:value-type="percentage" o:value="{margin}"', margin),
            (f'o:value-type="date" o:date-value="{day}"', day),
        )

    spaces = {"o": "office", "t": "table", "x": "text"}
    names = " ".join(f'xmlns:{k}="urn:oasis:names:tc:opendocument:xmlns:{v}:1.0"' for k, v in spaces.items())
    rows = row(*(("", name) for name in FORMATTED[0])) + data(42, 5, "USD", "36H00", 0.125, "2024-02-01")
    rows += (
        data(7, 6, "EUR", "00H45", 0.075, "2024-03-01") + '<t:table-row t:number-rows-repeated="1048000"/>'
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(
            "content.xml",
            f'<o:document-content {names}><t:table t:name="S">{rows}</t:table></o:document-content>',
        )


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_cells_format_keeps_its_meaning(ask, folder, kind):
    ask.book(S=FORMATTED) if kind == "xlsx" else {"xls": as_xls, "ods": as_ods}[kind](folder / f"t.{kind}")
    assert "| $ | 5 |\n| € | 6 |" in ask("SELECT SUM(cost) FROM t").report
    assert ask("SELECT SUM(hours) FROM t").value == "36:45"
    assert ask("SELECT AVG(margin) FROM t").value == "10%"
    assert ask("SELECT code FROM t WHERE MONTH(day) = 2").value == "00042"
