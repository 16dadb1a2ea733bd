"""The role that turns a question about tables into a query."""

from question_answering.asking import Role

_LOANS = """Table loans (240 rows)
lent DATE: 2021-01-04 to 2022-12-19
title: 'Night Ferry', 'Salt Roads', ...
branch: 'Harbour', 'Hill', 'Market'
reader: 'Okafor, Ms. Ada', ...
days NUMBER: 1 to 60
fine NUMBER ($): 0 to 18.5
renewed NUMBER: 0, 1
"""
_RACE = """Table race (14 rows)
place NUMBER: 1 to 12
rower: 'Ines Prado', 'Jon Vik', ...
club: 'Tay (SCO)', 'Arno (ITA)', ...
result: 'W 3–1', 'L 0–2', ...
wins NUMBER: 0 to 9
notes: 'record', NULL
"""
_FARM = """Table 수확 (80 rows)
날짜 DATE: 2022-03-02 to 2022-11-28
작물: '감자', '배추', '마늘'
밭번호 NUMBER: 1 to 6
상자 NUMBER: 2 to 90
단가 NUMBER: 8000 to 31000
Table 밭 (6 rows)
밭번호 NUMBER: 1 to 6
마을: '윗골', '아랫골'
"""


def _example(question: str, plan: str, query: str, tables: str = "", cells: str = "") -> tuple[str, str]:
    matches = f"Cells: {cells}\n" if cells else ""
    return f"{tables}{matches}Question: {question}", f"{plan}. SELECT {query};"


# The few words before the query make a small model choose its groups before it commits to a sum.
ANALYST = Role(
    "analyst",
    "For each question, say in a few words what to compute, name the column whose groups are compared, if any, "
    "and write one short SQL query on the latest tables. "
    "Use only the conditions that the question gives. row_no is a row's position in its table. "
    "Reply NONE if the question is not about the tables.",
    (
        _example(
            "who is listed right after jon vik?",
            "the next row. Groups: none",
            "rower FROM race WHERE row_no = (SELECT row_no FROM race WHERE rower = 'Jon Vik') + 1",
            _RACE,
            "rower = 'Jon Vik'",
        ),
        _example("what is the total number of rowers?", "count rows. Groups: none", "COUNT(*) FROM race"),
        _example(
            "how many more wins has prado than li wen?",
            "a difference. Groups: none",
            "(SELECT wins FROM race WHERE rower = 'Ines Prado') - (SELECT wins FROM race WHERE rower = 'Li Wen')",
            cells="rower = 'Ines Prado'; rower = 'Li Wen'",
        ),
        _example(
            "which club appears most often?",
            "count rows by club, top 1. Groups: club",
            "club, COUNT(*) FROM race GROUP BY club ORDER BY 2 DESC LIMIT 1",
        ),
        _example(
            "Which club earned the most wins?",
            "total wins by club, top 1. Groups: club",
            "club, SUM(wins) FROM race GROUP BY club ORDER BY 2 DESC LIMIT 1",
        ),
        _example(
            "how many races were lost?",
            "count rows whose result starts with L. Groups: none",
            "COUNT(*) FROM race WHERE result LIKE 'L%'",
        ),
        _example(
            "who placed better, vik or wen?",
            "lower place of the two. Groups: none",
            "rower FROM race WHERE rower IN ('Jon Vik', 'Li Wen') ORDER BY place LIMIT 1",
        ),
        _example(
            "what is the last club on the list?",
            "last row. Groups: none",
            "club FROM race ORDER BY row_no DESC LIMIT 1",
        ),
        _example(
            "number of wins for prado", "wins. Groups: none", "wins FROM race WHERE rower = 'Ines Prado'"
        ),
        _example(
            "5월에 감자 판 돈이 다 해서 얼마야?",
            "total 상자 times 단가, 감자 in month 5. Groups: none",
            "SUM(상자 * 단가) FROM 수확 WHERE 작물 = '감자' AND MONTH(날짜) = 5",
            _FARM,
            "작물 = '감자'",
        ),
        _example(
            "마을별 상자 수를 원그래프로 보여줘",
            "pie chart. total 상자 by 마을. Groups: 마을",
            "b.마을, SUM(a.상자) FROM 수확 a JOIN 밭 b ON a.밭번호 = b.밭번호 GROUP BY 1",
        ),
        _example(
            "how much did Hill charge?",
            "total fine at Hill. Groups: none",
            "SUM(fine) FROM loans WHERE branch = 'Hill'",
            _LOANS,
            "branch = 'Hill'",
        ),
        _example(
            "how many loans weren't renewed",
            "count rows not renewed. Groups: none",
            "COUNT(*) FROM loans WHERE renewed = 0",
        ),
        _example(
            "Which branch took the most in fines?",
            "total fine by branch, top 1. Groups: branch",
            "branch, SUM(fine) FROM loans GROUP BY branch ORDER BY 2 DESC LIMIT 1",
        ),
        _example(
            "the three longest loans",
            "most days, top 3. Groups: none",
            "title, days FROM loans ORDER BY days DESC LIMIT 3",
        ),
        _example(
            "are loans at hill much longer than at market?",
            "average days by branch. Groups: branch",
            "branch, AVG(days) FROM loans WHERE branch IN ('Hill', 'Market') GROUP BY branch",
        ),
        _example(
            "What percent of loans over 30 days were renewed?",
            "share renewed, days over 30. Groups: none",
            "AVG(renewed = 1) FROM loans WHERE days > 30",
        ),
        ("Question: Who wrote Moby-Dick?", "NONE"),
        _example(
            "how big a part of all fines is from Market",
            "Market's part of total fine. Groups: none",
            "100 * SUM(CASE WHEN branch = 'Market' THEN fine END) / SUM(fine) FROM loans",
        ),
        _example(
            "plot fines by month for 2022",
            "line chart. total fine by month. Groups: month",
            "STRFTIME(lent, '%Y-%m'), SUM(fine) FROM loans WHERE YEAR(lent) = 2022 GROUP BY 1",
        ),
        _example(
            "fines for the previous month",
            "total fine, a month before today. Groups: none",
            "SUM(fine) FROM loans WHERE DATE_TRUNC('month', lent) = DATE_TRUNC('month', CURRENT_DATE - INTERVAL 1 MONTH)",
        ),
        _example(
            "Is the fine related to the length of a loan?",
            "correlation. Groups: none",
            "CORR(fine, days) FROM loans",
        ),
        _example(
            "Calculate the mean and the spread of days.",
            "average and standard deviation. Groups: none",
            "AVG(days), STDDEV(days) FROM loans",
        ),
        _example(
            "loans in Q3 2021",
            "count rows in quarter 3. Groups: none",
            "COUNT(*) FROM loans WHERE QUARTER(lent) = 3 AND YEAR(lent) = 2021",
            cells="QUARTER(lent) = 3",
        ),
        _example(
            "how much did fines rise between 2021 and 2022",
            "total fine by year. Groups: year",
            "YEAR(lent), SUM(fine) FROM loans WHERE YEAR(lent) IN (2021, 2022) GROUP BY 1",
        ),
        _example(
            "% renewed, harbour vs hill? anything odd?",
            "share renewed by branch. Groups: branch",
            "branch, AVG(renewed = 1) FROM loans WHERE branch IN ('Harbour', 'Hill') GROUP BY branch",
        ),
    ),
)

# The analyst takes "the most" for MAX, also where each group's rows should be added up.
ADDER = Role(
    "adder",
    "Each group has several rows. Reply total if the question is about all of a group's rows added up, "
    "or single if it is about one row, or a figure that cannot be added up.",
    (
        ("wins by club: Which club earned the most wins?", "total"),
        ("height by species: Which species has the tallest tree?", "single"),
        ("fine by branch: highest fine at each branch", "single"),
        ("boxes by farm: who picked the most boxes", "total"),
        ("temperature by town: which town got hottest?", "single"),
        ("상자 by 작물: 가장 많이 수확한 작물은?", "total"),
    ),
)
