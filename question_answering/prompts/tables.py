"""The roles that turn a question about tables into a query, and check it."""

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
_HARVEST = """Table harvest (80 rows)
picked DATE: 2022-03-02 to 2022-11-28
crop: 'Pears', 'Leeks', 'Barley'
field NUMBER: 1 to 6
crates NUMBER: 2 to 90
price NUMBER ($): 8 to 31
washed: 'Y', 'N', NULL
Table fields (6 rows)
field NUMBER: 1 to 6
village: 'Upton', 'Nether'
acres NUMBER: 4 to 20
sown NUMBER: 0 to 20
"""
_FARM = """Table 수확 (80 rows)
날짜 DATE: 2022-03-02 to 2022-11-28
작물: '감자', '배추', '사과'
밭번호 NUMBER: 1 to 6
상자 NUMBER: 2 to 90
단가 NUMBER: 8000 to 31000
세척: '완료', '대기'
Table 밭 (6 rows)
밭번호 NUMBER: 1 to 6
마을: '윗골', '아랫골'
"""
_ARCHERS = """Table 양궁 (30 rows)
선수: '한가람', '오누리', ...
소속: '청팀', '백팀'
등록일 DATE: 2015-02-01 to 2022-09-15
예선 NUMBER: 210 to 350
본선 NUMBER: 190 to 355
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
    "Reply NONE if no column holds what the question asks for.",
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
            "how much did Hill charge?",
            "total fine at Hill. Groups: none",
            "SUM(fine) FROM loans WHERE branch = 'Hill'",
            _LOANS,
            "branch = 'Hill'",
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
        _example(
            "how many pears have we picked",
            "total crates of Pears. Groups: none",
            "SUM(crates) FROM harvest WHERE crop = 'Pears'",
            _HARVEST,
            "crop = 'Pears'",
        ),
        _example(
            "how many pickings weren't washed",
            "count rows not washed. Groups: none",
            "COUNT(*) FROM harvest WHERE washed = 'N'",
        ),
        _example(
            "what did the grain bring in in may",
            "total crates times price, grain is Barley, in month 5. Groups: none",
            "SUM(crates * price) FROM harvest WHERE crop = 'Barley' AND MONTH(picked) = 5",
        ),
        _example(
            "what was our biggest day",
            "total crates by day, top 1. Groups: picked",
            "picked, SUM(crates) FROM harvest GROUP BY picked ORDER BY 2 DESC LIMIT 1",
        ),
        _example(
            "which haven't been marked either way",
            "list rows with washed blank. Groups: none",
            "picked, crop FROM harvest WHERE washed IS NULL",
        ),
        _example(
            "how many crates are clean and ready",
            "total crates, clean is washed Y. Groups: none",
            "SUM(crates) FROM harvest WHERE washed = 'Y'",
        ),
        ("Question: what wages did the pickers get", "NONE"),
        _example(
            "which fields still have room",
            "list fields with sown under acres. Groups: none",
            "field FROM fields WHERE sown < acres",
        ),
        _example(
            "what do we pick in a typical month",
            "total crates over number of months. Groups: none",
            "SUM(crates) / COUNT(DISTINCT STRFTIME(picked, '%Y-%m')) FROM harvest",
        ),
        _example(
            "pie of crates per village",
            "pie chart. total crates by village. Groups: village",
            "b.village, SUM(a.crates) FROM harvest a JOIN fields b ON a.field = b.field GROUP BY 1",
        ),
    ),
)

# A small model understands Korean better once it has put it into English.
KOREAN_ANALYST = Role(
    ANALYST.name,
    ANALYST.instruction,
    (
        _example(
            "백팀은 몇 명이야?",
            "How many people are in 백팀? count rows of 백팀. Groups: none",
            "COUNT(*) FROM 양궁 WHERE 소속 = '백팀'",
            _ARCHERS,
            "소속 = '백팀'",
        ),
        _example(
            "합산 점수 상위 3명",
            "Who are the top 3 by combined score? 예선 plus 본선, top 3. Groups: none",
            "선수, 예선 + 본선 FROM 양궁 ORDER BY 2 DESC LIMIT 3",
        ),
        _example(
            "청팀이랑 백팀 중에 어디가 본선을 더 잘 쐈어?",
            "Which shot better in the final, 청팀 or 백팀? average 본선 by 소속. Groups: 소속",
            "소속, AVG(본선) FROM 양궁 WHERE 소속 IN ('청팀', '백팀') GROUP BY 소속",
        ),
        _example(
            "예선 300점 못 넘은 비율은?",
            "What share scored under 300 in the heats? share with 예선 under 300. Groups: none",
            "AVG(예선 < 300) FROM 양궁",
        ),
        _example(
            "본선에서 점수 떨어진 사람 누구누구야",
            "Whose score fell in the final? list 선수 with 본선 under 예선. Groups: none",
            "선수 FROM 양궁 WHERE 본선 < 예선",
        ),
        _example(
            "가장 최근에 들어온 선수는?",
            "Who joined most recently? latest 등록일, top 1. Groups: none",
            "선수, 등록일 FROM 양궁 ORDER BY 등록일 DESC LIMIT 1",
        ),
        _example(
            "누리 예선 몇 점이야",
            "What did 누리 score in the heats? 예선 of 오누리. Groups: none",
            "예선 FROM 양궁 WHERE 선수 = '오누리'",
            cells="선수 = '오누리'",
        ),
        ("Question: 선수들 키가 얼마야?", "How tall are the athletes? NONE"),
        _example(
            "배추 몇 개나 땄어?",
            "How many cabbages were picked? total 상자 of 배추. Groups: none",
            "SUM(상자) FROM 수확 WHERE 작물 = '배추'",
            _FARM,
            "작물 = '배추'",
        ),
        _example(
            "아직 안 씻은 게 몇 건이야",
            "How many lots are not washed yet? count rows, not washed is 대기. Groups: none",
            "COUNT(*) FROM 수확 WHERE 세척 = '대기'",
        ),
        _example(
            "5월에 과일 판 돈이 다 해서 얼마야?",
            "How much did the fruit sell for in May? total 상자 times 단가, fruit is 사과, in month 5. Groups: none",
            "SUM(상자 * 단가) FROM 수확 WHERE 작물 = '사과' AND MONTH(날짜) = 5",
        ),
        _example(
            "제일 많이 거둔 게 뭐야?",
            "What was harvested most? total 상자 by 작물, top 1. Groups: 작물",
            "작물, SUM(상자) FROM 수확 GROUP BY 작물 ORDER BY 2 DESC LIMIT 1",
        ),
        _example(
            "수확이 가장 많았던 달은?",
            "Which month had the largest harvest? total 상자 by month, top 1. Groups: month",
            "STRFTIME(날짜, '%Y-%m'), SUM(상자) FROM 수확 GROUP BY 1 ORDER BY 2 DESC LIMIT 1",
        ),
        _example(
            "감자가 전체에서 차지하는 비중은?",
            "What part of the whole are potatoes? 감자's part of total 상자. Groups: none",
            "100 * SUM(CASE WHEN 작물 = '감자' THEN 상자 END) / SUM(상자) FROM 수확",
            cells="작물 = '감자'",
        ),
        _example(
            "6월보다 7월에 얼마나 늘었어?",
            "How much did it rise from June to July? total 상자 by month. Groups: month",
            "MONTH(날짜), SUM(상자) FROM 수확 WHERE MONTH(날짜) IN (6, 7) GROUP BY 1",
        ),
        _example(
            "마을별 상자 수를 원그래프로 보여줘",
            "Can you draw boxes by village as a pie? pie chart. total 상자 by 마을. Groups: 마을",
            "b.마을, SUM(a.상자) FROM 수확 a JOIN 밭 b ON a.밭번호 = b.밭번호 GROUP BY 1",
        ),
    ),
)

# The analyst takes "the most" for MAX, also where each group's rows should be added up.
TOTAL, ROW = "total", "row"
ADDER = Role(
    "adder",
    f"Reply {TOTAL} if the question is about several rows added up, "
    f"or {ROW} if it is about one row at a time, or a figure that cannot be added up.",
    (
        ("wins by club: Which club earned the most wins?", TOTAL),
        ("height by species: Which species has the tallest tree?", ROW),
        ("crates by picked: our single best day?", TOTAL),
        ("fine by branch: highest fine at each branch", ROW),
        ("boxes by farm: who picked the most boxes", TOTAL),
        ("temperature by town: which town got hottest?", ROW),
        ("crowd by stadium: where was the best attended match", ROW),
        ("상자 by 작물: 가장 많이 수확한 작물은?", TOTAL),
    ),
)
