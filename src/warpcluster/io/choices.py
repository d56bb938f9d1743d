"""The values that the readers' options take. It imports nothing, so that `--help` stays quick."""

LAYOUTS = {
    "table": "a table with a sample a row",
    "rows": "a series a row",
    "columns": "a series a column",
    "long": "a long table with a step a row",
    "files": "a series a file",
    "ucr": "the UCR archive's layout, a label and a series a row",
}
MISSING = ("interpolate", "drop")
PERIODS = ("day", "week")
DATE_ORDERS = ("dmy", "mdy", "ymd")
