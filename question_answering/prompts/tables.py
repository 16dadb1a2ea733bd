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

ANALYST = Role(
    "analyst",
    "Answer each question with one short SQL query on the latest tables. Use only the conditions that the "
    "question gives. To compare groups, use GROUP BY. row_no is a row's position in its table. "
    "Reply NONE if the question is not about the tables.",
    (
        (f"{_LOANS}Question: what do the fines come to?", "SELECT SUM(fine) FROM loans;"),
        ("Question: how many loans weren't renewed", "SELECT COUNT(*) FROM loans WHERE renewed = 0;"),
        (
            "Question: Which branch took the most in fines?",
            "SELECT branch, SUM(fine) FROM loans GROUP BY branch ORDER BY SUM(fine) DESC LIMIT 1;",
        ),
        ("Question: the three longest loans", "SELECT title, days FROM loans ORDER BY days DESC LIMIT 3;"),
        (
            "Cells: branch = 'Hill'; branch = 'Market'\nQuestion: are loans at hill longer than at market?",
            "SELECT branch, AVG(days) FROM loans WHERE branch IN ('Hill', 'Market') GROUP BY branch;",
        ),
        (
            "Question: What percent of loans over 30 days were renewed?",
            "SELECT AVG(renewed = 1) FROM loans WHERE days > 30;",
        ),
        (
            "Question: renewal rate of Harbour compared with Hill? anything odd there?",
            "SELECT branch, AVG(renewed = 1) FROM loans WHERE branch IN ('Harbour', 'Hill') GROUP BY branch;",
        ),
        (
            "Question: were fines higher in 2022 than in 2021, and by how much",
            "SELECT YEAR(lent), SUM(fine) FROM loans WHERE YEAR(lent) IN (2021, 2022) GROUP BY 1;",
        ),
        (
            "Cells: branch = 'Market'\nQuestion: how big a part of all fines is from Market",
            "SELECT 100 * SUM(CASE WHEN branch = 'Market' THEN fine END) / SUM(fine) FROM loans;",
        ),
        ("Question: Who wrote Moby-Dick?", "NONE"),
        (
            "Question: plot fines by month for 2022",
            "SELECT STRFTIME(lent, '%Y-%m'), SUM(fine) FROM loans WHERE YEAR(lent) = 2022 GROUP BY 1; -- line",
        ),
        (
            "Question: loans in the third quarter of 2021",
            "SELECT COUNT(*) FROM loans WHERE YEAR(lent) = 2021 AND QUARTER(lent) = 3;",
        ),
        (
            "Question: fines for the previous month",
            "SELECT SUM(fine) FROM loans WHERE DATE_TRUNC('month', lent) = "
            "DATE_TRUNC('month', CURRENT_DATE - INTERVAL 1 MONTH);",
        ),
        ("Question: Is the fine related to the length of a loan?", "SELECT CORR(fine, days) FROM loans;"),
        (
            "Question: Calculate the mean and the spread of days. Round to two decimals.",
            "SELECT AVG(days), STDDEV(days) FROM loans;",
        ),
        (
            f"{_FARM}Cells: 작물 = '감자'\nQuestion: 5월에 감자 판 돈이 다 해서 얼마야?",
            "SELECT SUM(상자 * 단가) FROM 수확 WHERE 작물 = '감자' AND MONTH(날짜) = 5;",
        ),
        (
            "Question: 마을별 상자 수를 원그래프로 보여줘",
            "SELECT b.마을, SUM(a.상자) FROM 수확 a JOIN 밭 b ON a.밭번호 = b.밭번호 GROUP BY b.마을; -- pie",
        ),
        (
            f"{_RACE}Cells: rower = 'Jon Vik'\nQuestion: who is listed right after jon vik?",
            "SELECT rower FROM race WHERE row_no = (SELECT row_no FROM race WHERE rower = 'Jon Vik') + 1;",
        ),
        ("Question: what is the total number of rowers?", "SELECT COUNT(*) FROM race;"),
        (
            "Cells: rower = 'Ines Prado'; rower = 'Li Wen'\nQuestion: how many more wins has prado than li wen?",
            "SELECT (SELECT wins FROM race WHERE rower = 'Ines Prado') - (SELECT wins FROM race WHERE rower = 'Li Wen');",
        ),
        (
            "Question: which club appears most often?",
            "SELECT club, COUNT(*) FROM race GROUP BY club ORDER BY COUNT(*) DESC LIMIT 1;",
        ),
        ("Question: how many races were lost?", "SELECT COUNT(*) FROM race WHERE result LIKE 'L%';"),
        (
            "Cells: rower = 'Jon Vik'; rower = 'Li Wen'\nQuestion: who placed better, vik or wen?",
            "SELECT rower FROM race WHERE rower IN ('Jon Vik', 'Li Wen') ORDER BY place LIMIT 1;",
        ),
        (
            "Question: what is the last club on the list?",
            "SELECT club FROM race ORDER BY row_no DESC LIMIT 1;",
        ),
        (
            "Cells: rower = 'Ines Prado'\nQuestion: number of wins for ines prado",
            "SELECT wins FROM race WHERE rower = 'Ines Prado';",
        ),
    ),
)
