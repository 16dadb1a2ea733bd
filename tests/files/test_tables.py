import unicodedata

import openpyxl
import pytest

from question_answering.files.readers import sheets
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


SALES = """Date,Rep,Product,Quantity,Revenue,Coupon
2024-01-05,Ana,lamp,2,100,A1
2024-03-20,Ana,desk,1,300,
2024-04-02,Tom,lamp,5,250,
2024-08-09,Ana,lamp,4,200,B2
2024-09-30,Tom,desk,1,320,
"""
MARKS = "이름,반,성별,국어,수학\n가람,1,여,90,60\n나래,1,남,70,95\n다온,2,여,80,85\n라희,2,여,100,40\n"
VOYAGE = "PassengerId,Survived,Class,Sex,Age,Fare\n1,1,1,F,25,90\n2,0,1,M,60,80\n3,1,2,M,8,20\n4,0,1,F,55,9\n"


@pytest.mark.parametrize(
    ("name", "question", "start"),
    [
        ("sales", "How much revenue did we bring in during Q1?", "Total Revenue: **400**"),
        ("sales", "What were our sales in the second half of 2024?", "Total Revenue: **520**"),
        ("sales", "How many lamps did Ana sell?", "Total Quantity: **6**"),
        ("sales", "How many lamp orders were there?", "Rows: **3**"),
        ("sales", "How many orders don't have a coupon?", "Rows: **3**"),
        ("sales", "How many orders have no coupon?", "Rows: **3**"),
        ("sales", "Who generated the most revenue?", "| Ana | 3 | 600 | 300 |"),
        ("sales", "매출이 가장 높은 제품은?", "| desk | 2 | 620 | 320 |"),
        ("성적", "2반 애들 수학 평균이 몇 점이야?", "수학 평균: **62.5**"),
        ("성적", "국어에서 90점 이상을 받은 여학생은 몇 명이야?", "행 수: **2**"),
        ("voyage", "How many passengers died?", "Rows: **2**"),
        ("voyage", "How many passengers over 50 paid more than 10?", "Rows: **1**"),
        ("voyage", "What share of passengers survived in first class?", "Share with Survived = 1: **33.3%**"),
        ("voyage", "Which class had the lowest fare?", "| 2 | 1 | 20 | 20 |"),
        ("voyage", "사망하지 않은 20대 여성은 몇 명이야?", "행 수: **1**"),
    ],
)
def test_everyday_wording_needs_no_model(folder, look, name, question, start):
    (folder / f"{name}.csv").write_text({"sales": SALES, "성적": MARKS, "voyage": VOYAGE}[name], "utf-8")
    lines = look(question).report.split("\n")
    assert lines[2 if lines[0].startswith("|") else 0].strip() == start


@pytest.mark.parametrize(
    "question",
    [
        "내 매출 합계 알려줘",
        "How much did I sell?",
        "total revenue of orders that were paid",
        "total revenue of the top orders",
        "average revenue of the rep with the most orders",
        "What share of orders have a revenue between 100 and 250?",
    ],
)
def test_wording_that_only_looks_harmless_gets_no_figure(folder, look, question):
    (folder / "sales.csv").write_text(SALES)
    found = look(question)
    assert not found.sources
    assert "Date, Rep, Product" in (found.report or found.notes[0])


def test_a_question_about_a_column_is_still_a_search(folder, look):
    (folder / "a.csv").write_text(SALES)
    found = look("What do the files say about revenue?")
    assert found.sources and not found.report


def test_no_in_a_columns_name_negates_nothing(folder, look):
    (folder / "a.csv").write_text("Shop No,Cost\n1,10\n2,20\n1,5\n")
    assert look("total cost for shop no 1").value == "15"


def test_numbers_that_are_codes_are_not_averaged(folder, look):
    (folder / "a.csv").write_text("Ticket,Fare\nPC 1,1\nPC 2,1\nA/3,1\n" + "4001,8\n4002,8\n" * 2)
    assert look("What did a ticket cost on average?").value == "5"
    assert look("average ticket in the file").value is None


def test_a_table_with_no_people_in_it_is_the_askers_own(orders, look):
    assert 'I took "my" to mean every row.' in look("my total units").report


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("average price of urgent orders", "urgent"),
        ("average price of urgent express orders", "urgent"),
        ("total units in Jeju", "Jeju"),
        ("total price of orders with units", "units"),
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


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ("North,1\nNorth,2\nNorth Total,3\nSouth,4\nSouth Total,4\nGrand Total,7", "7"),
        ("서울,1\n서울,2\n서울 요약,3\n부산,4\n총합계,7", "7"),
        ("가람,1\n나래,2\n다온,4\n평균,2.3", "7"),
        ("Good,1\nPoor,2\nAverage,4", "7"),
        ("Esso,1\nShell,2\nColgate Total,4", "7"),
    ],
)
def test_rows_that_sum_up_others_are_not_counted_twice(folder, look, rows, total):
    (folder / "a.csv").write_text(f"kind,size\n{rows}\n", "utf-8")
    assert look("total size").value == total


def test_a_quoted_percent_sign_does_not_scale_its_number(folder, look):
    book = openpyxl.Workbook()
    for row in (["Shop", "Margin"], ["a", 12.5], ["b", 0.075]):
        book.active.append(row)
    book.active["B2"].number_format, book.active["B3"].number_format = '0.0"%"', "0.0%"
    book.save(folder / "a.xlsx")
    assert look("average margin").value == "10%"


def test_tables_and_groups_past_the_limit_are_named(folder, look):
    for number in range(7):
        (folder / f"t{number}.csv").write_text("kind,size\n" + "".join(f"k{n},1\n" for n in range(62)))
    found = look("total size by kind")
    assert (len(found.sources), found.notes) == (6, ("Not reached: t6.csv.",))
    assert "2 more groups are not shown" in found.report
