import unicodedata

import openpyxl
import pytest

from question_answering.evidence.readers import sheets
from tests.files.conftest import ask_agent

ORDERS = """Date,City,Item,Units,Price,Paid
2023-03-25,Seoul,tea,3,10.5,yes
2023-07-14,Busan,tea,12,20,no
2024-01-15,Seoul,rice,1500,,yes
2024-01-20,seoul,rice,7,30,no
2024-12-31,Daegu,salt,-2,1000.5,yes
"""
PLAIN = "도시,금액\n서울,1250.5\n부산,20\n서울,3\n"


@pytest.fixture
def orders(folder):
    (folder / "orders.csv").write_text(ORDERS)
    return folder


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("How many rows are there?", "5"),
        ("What is the average price?", "265.25"),
        ("median price", "25"),
        ("total units in Seoul", "1,510"),
        ("total units outside Seoul", "10"),
        ("How many units of tea?", "15"),
        ("How many different items?", "3"),
        ("How many orders were not paid?", "2"),
        ("How many orders have a price of at least 20?", "3"),
        ("How many orders with price between 10 and 20 were paid?", "1"),
        ("How many orders have units under -1?", "1"),
        ("How many prices are missing?", "1"),
        ("total units in 2023", "15"),
        ("total units in January 2024", "1,507"),
        ("lowest price for rice", "30"),
        ("Roughly what is the median price, on the whole?", "25"),
        ("Could you work out the total units in Seoul for my slide?", "1,510"),
        ("Quick question: how many orders are there in total?", "5"),
        ("How many orders weren’t paid?", "2"),
        ("발표에 넣을 건데 혹시 가격 중앙값이 대략 얼마야?", "25"),
        ("What percentage of Seoul orders were paid?", "66.7%"),
        ("Price가 20 이상인 행은 몇 개야?", "3"),
    ],
)
def test_figures_are_computed_over_every_row(orders, look, question, value):
    assert look(question).value == value


def test_groups_and_what_was_left_out(orders, look):
    found = look("paid rate and average price by city, I need it for a slide")
    assert "| Seoul | 3 | 66.7% | 20.25 |" in found.report
    assert "orders.csv, over all 5 rows [1]. Left out: 1 blank value(s) of Price." in found.report
    assert found.sources[0].private


def test_the_card_shows_rows_that_were_used_and_the_mark_follows_a_word(orders, look):
    found = look("total units with a price over 25")
    assert "where Price > 25, over 2 of 5 rows [1]." in found.report
    assert found.sources[0].text == (
        "Rows used: 2 of 5 | Date: 2024-01-20; Units: 7; Price: 30 | Date: 2024-12-31; Units: -2; Price: 1000.5"
    )


def test_the_highest_comes_with_its_row_or_group(orders, look):
    assert "| Daegu | salt |" in look("What has the highest price?").report
    assert look("Which city has the most orders?").report.split("\n")[2] == "| Seoul | 3 |"


def test_the_model_only_picks_among_columns_and_the_report_says_so(orders, look):
    found = look("average charge in the file", script={"matcher": "Price"})
    assert found.value == "265.25"
    assert 'I took "charge" to mean Price.' in found.report


@pytest.mark.parametrize(
    "question",
    ["average weight in the file", "average city in the file", "total units in the file for tea or Daegu"],
)
def test_what_cannot_be_put_in_columns_is_not_computed(orders, look, question):
    found = look(question)
    assert found.value is None
    assert found.report.startswith("I did not calculate this")


def test_what_was_not_computed_is_not_guessed_from_a_few_rows(orders, look):
    found = look("average price by colour")
    assert not found.sources
    assert 'cannot tell what "colour" means' in found.notes[0]


def test_everyday_synonyms_need_no_model(folder, look):
    (folder / "staff.csv").write_text("Sex,Age\nF,30\nM,50\nF,41\n")
    assert look("average age of the women").value == "35.5"
    assert "| F | 2 | 35.5 |" in look("성별 평균 나이는?", languages=("en",)).report
    assert "| F | 2 | 35.5 |" in look("성별 나이 평균은?", languages=("en",)).report


def test_a_question_about_one_row_finds_it(folder, look):
    (folder / "a.csv").write_text('Passenger,Age\n"Roig, Ana",30\n"Bell, Tom",50\n')
    assert "| Bell, Tom | 50 |" in look("Who is the oldest passenger?").report
    assert "Roig, Ana" in look("How many years of age has Ana Roig reached?").sources[0].text


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("average price of urgent orders", "urgent"),
        ("average price of urgent express orders", "urgent"),
        ("total units in Jeju", "Jeju"),
        ("total units of orders with a price", "price"),
        ("How many orders are above the average price?", "above the average"),
        ("긴급 주문의 평균 가격은?", "긴급"),
        ("What is the average price? I only want gifts.", "gifts"),
        ("average price of quick orders, roughly", "quick"),
        ("average price of old orders", "old"),
        ("total units this year", "year"),
        ("total units in the US", "US"),
        ("total units in my city", "city"),
        ("total units in the other cities", "other"),
        ("인천 평균 가격은?", "인천"),
        ("가을 평균 가격은?", "가을"),
        ("봄 평균 가격은?", "봄"),
    ],
)
def test_a_filter_that_cannot_be_applied_gets_no_figure(orders, question, words):
    result = ask_agent(question, "265.25", "1,520", documents=[orders])
    assert (result["answer"], result["sources"]) == (None, [])
    assert f'"{words}"' in result["output"] and "Date, City, Item" in result["output"]


def test_a_word_for_the_rows_themselves_is_no_filter(orders, look):
    assert look("주문 평균 가격은?").value == "265.25"
    assert look("average price of an order").value == "265.25"


@pytest.mark.parametrize(
    "question", ["How many moons has Mars?", "What is the average price of gold in London?"]
)
def test_a_question_about_the_world_gets_no_calculation(orders, look, question):
    assert look(question).report is None


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode("cp949"),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        unicodedata.normalize("NFD", PLAIN).encode(),
        "sep=;\n도시;금액\n서울;1.250,5\n부산;20\n서울;3\n".encode(),
        f"2024년 매출,\n\n{PLAIN}\n합계,1273.5\n\n출처: 영업팀\n".encode(),
        '도시,금액\n,(원)\n서울,"₩1,250.5"\n부산,₩20\n 서울 ,₩３\n'.encode(),
        PLAIN.replace("금액\n", "금액\n-,원\n").encode(),
    ],
    ids=["cp949", "bom", "utf-16", "decomposed", "semicolons", "title-and-total", "units", "dash-units"],
)
def test_a_table_as_people_save_it_gives_the_same_result(folder, look, data):
    (folder / "a.csv").write_bytes(data)
    assert look("서울 금액 합계 알려줘").value.lstrip("₩") == "1,253.5"
    assert "| 전체 | 3 |" in look("도시별 금액 평균은?").report


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a;cost\nx;1.234\ny;2.500\n", "decimal or thousands"), ("a,cost\nx,$5\ny,€6\n", "mixes $, €")],
)
def test_ambiguous_figures_are_not_guessed(folder, look, text, cause):
    (folder / "a.csv").write_text(text, "utf-8")
    assert cause in look("total cost").report


def test_a_workbook_answers_from_the_right_sheet(folder, look):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for name, costs in (("North", [1.234, 2, "ask"]), ("South", ["1.250,5", "2,5"])):
        sheet = book.create_sheet(name)
        for row in [["Shop", "Cost"], *(["x", cost] for cost in costs)]:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    north = look("total cost in North")
    assert (north.value, north.sources[0].locator) == ("3.234", "sheet North")
    assert 'not numbers, such as "ask"' in north.report
    assert look("total cost in South").value == "1,253"
    assert len(look("total cost").sources) == 2


def test_rows_past_those_searched_are_still_counted(folder, look, monkeypatch):
    monkeypatch.setattr(sheets, "SEARCHED_ROWS", 10)
    (folder / "a.csv").write_text("name,size\n" + "heron,2\n" * 900)
    assert look("total size").value == "1,800"
    assert "first 10 rows are searched" in look("heron").notes[0]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_too_many_cells_are_refused_before_any_is_kept(folder, look, monkeypatch, name):
    monkeypatch.setattr(sheets, "MAX_CELLS", 100)
    monkeypatch.setattr(sheets, "_grid", None)
    book = openpyxl.Workbook()
    for _ in range(51):
        book.active.append(["heron", 2])
    book.save(folder / name) if name == "a.xlsx" else (folder / name).write_text("heron,2\n" * 51)
    assert "more than 100 cells" in look("heron").notes[0]
