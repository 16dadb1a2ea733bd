"""The queries that a model can spell: real tables and columns, harmless functions, and sound syntax."""

import json
import re
from collections.abc import Iterable, Sequence

from question_answering.asking import Lines, literal
from question_answering.markup.charts import KINDS
from question_answering.tools.tables.relations import ROW, Relation

NONE = "NONE"
_TOTALS = "COUNT SUM AVG MIN MAX MEDIAN MODE STDDEV STDDEV_POP VARIANCE CORR QUANTILE_CONT SKEWNESS"
_FUNCTIONS = "ABS ROUND FLOOR SQRT COALESCE LENGTH LOWER SUBSTR DATE_DIFF DATE_TRUNC"
_PLAN = rf"(({'|'.join(KINDS)}) chart\. )?[^N.:;\n][^.:;\n]{{3,70}}\. Groups: [^.:;\n]{{1,40}}\. "
_IN_ENGLISH = r"[A-Z][a-z][^?;\n]{3,120}\? "
_STRING = r"'([^'\n]|'')*'"
_ALIAS = "[a-z가-힣][a-z0-9_가-힣]*"
_SHORT = "[a-z]|[tT][1-4]"
# A rule that starts with @ is there twice: for a row's values, and for those that may also be totals.
_RULES = r"""
query: select (" UNION ALL " select)* | "SELECT " inner alias? ((SIGN | COMPARISON | ", ") inner alias?)+
select: "SELECT " "DISTINCT "? ("*" | item (", " item)~0..7) " FROM " source where? group? order? limit?
item: total_test alias? | total_value alias?
alias: " AS " ALIAS
inner: "(" select ")"
source: table ((" JOIN " | " LEFT JOIN ") table " ON " column " = " column)~0..3
table: TABLE (" " SHORT | " AS " SHORT)?
where: " WHERE " row_test
group: " GROUP BY " key (", " key)~0..2 (" HAVING " (total_test | ALIAS COMPARISON NUMBER))?
key: row_value | row_test | ALIAS
order: " ORDER BY " sorting (", " sorting)?
sorting: (total_value | ALIAS) (" DESC" | " ASC")?
limit: " LIMIT " NUMBER (" OFFSET " NUMBER)?
column: (SHORT "." | TABLE ".")? COLUMN
dated: (SHORT "." | TABLE ".")? DATED
total: "COUNT" "(" "*" ")" | TOTAL "(" "DISTINCT "? (row_value | row_test) (", " row_value)? ")"
@_value: @_term (SIGN @_term)~0..7
@_term: column | NUMBER | STRING | inner | "(" @_value ")" | FUNCTION "(" @_value (", " @_value)~0..2 ")" @@
  | ("YEAR" | "QUARTER" | "MONTH" | "DAY" | "HOUR" | "DAYNAME") "(" day ")" | "STRFTIME" "(" day ", " FORMAT ")"
  | "CURRENT_DATE" | "INTERVAL " NUMBER (" DAY" | " WEEK" | " MONTH" | " YEAR")
  | "CAST(" @_value " AS " ("INTEGER" | "REAL" | "DATE") ")"
  | "CASE" (" WHEN " @_test " THEN " @_value)~1..6 (" ELSE " (@_value | "NULL"))? " END"
@_test: @_check ((" AND " | " OR ") @_check)~0..5
@_check: "(" @_test ")" | @_value (COMPARISON @_value | " IS NULL" | " IS NOT NULL" | (" LIKE " | " NOT LIKE ") STRING
  | " BETWEEN " @_term " AND " @_term | (" IN " | " NOT IN ") (inner | "(" constant (", " constant)~0..11 ")"))
day: dated | "CURRENT_DATE" (" - INTERVAL " NUMBER (" MONTH" | " YEAR"))?
FORMAT: "'%Y-%m'" | "'%Y-%m-%d'" | "'%Y'" | "'%m'" | "'%G-W%V'"
constant: NUMBER | STRING
SIGN: " + " | " - " | " * " | " / "
COMPARISON: " = " | " != " | " <> " | " > " | " >= " | " < " | " <= "
NUMBER: /-?[0-9]{1,15}(\.[0-9]{1,8})?/
"""
_OF_ONE_TABLE = {"source": "source: TABLE", "column": "column: COLUMN", "dated": "dated: DATED"}


def shape_for(relations: Sequence[Relation], *, may_decline: bool, translates: bool = False) -> Lines:
    """A model server is held only to the words, and the engine tells it of any other mistake."""
    tables = [relation.id for relation in relations]
    columns = sorted({ROW, *(column.id for relation in relations for column in relation.columns)})
    dated = sorted({c.id for relation in relations for c in relation.columns if c.kind == "date" or c.doubt})
    given = re.split(r"\n(?! )", _RULES)
    if len(tables) == 1:  # allowed to, a model joins a lone table to itself
        given = [_OF_ONE_TABLE.get(rule.partition(":")[0], rule) for rule in given]
    twice = [rule for rule in given if rule.startswith("@")]
    rules = [
        "start: " + "ENGLISH " * translates + '(PLAN query ";"' + f' | "{NONE}"' * may_decline + ")",
        f"PLAN: /{_PLAN}/\nENGLISH: /{_IN_ENGLISH}/",
        *(rule for rule in given if rule not in twice),
        *(rule.replace("@@", "").replace("@", "row") for rule in twice),
        *(rule.replace("@@", "| total").replace("@", "total") for rule in twice),
        f"TABLE: {_any(tables)}\nCOLUMN: {_any(columns)}\nDATED: {_any(dated or ['CURRENT_DATE'])}",
        f"TOTAL: {_any(_TOTALS.split())}\nFUNCTION: {_any(_FUNCTIONS.split())}",
        f"STRING: /{_STRING}/\nALIAS: /{_ALIAS}/\nSHORT: /{_SHORT}/",
    ]
    keywords = sorted(set(re.findall("[A-Z_]{2,}", " ".join(re.findall(r'"([^"]*)"', _RULES)))) - {"COUNT"})
    words = [*keywords, *_TOTALS.split(), *_FUNCTIONS.split(), *map(literal, dict.fromkeys(tables + columns))]
    words += ["[0-9]+", _STRING, _SHORT, f"(AS|BY|HAVING) {_ALIAS}"]
    gap = "[ (),.*/+<>=!-]"
    pattern = f"({_PLAN})?SELECT({gap}+({'|'.join(words)}))+{gap}*;"
    pattern = f"({_IN_ENGLISH})?" * translates + f"({pattern}{f'|{NONE}' * may_decline})"
    return Lines((pattern,), grammar="\n".join(rules))


def _any(options: Iterable[str]) -> str:
    return " | ".join(json.dumps(option, ensure_ascii=False) for option in options)
