"""From the bytes of a text table to a grid of text."""

from itertools import islice

import chardet
import clevercsv
import polars as pl

from qa_anomaly.errors import InputError

_ENCODINGS = ["utf-8", "utf-8-sig", "UTF-16", "cp1252", "cp932", "gb18030", "cp949"]


def delimited_grid(content: bytes, name: str) -> pl.DataFrame:
    """Every cell as trimmed text, null where empty. Empty rows are dropped."""
    no_table = InputError(f"{name} is not a table of text. Save it as CSV, with a header row and a unit a row.")
    encoding = chardet.detect(content, max_bytes=len(content) or 1, include_encodings=_ENCODINGS)["encoding"]
    if not encoding or not content.strip():
        raise no_table
    text = content.decode(encoding, errors="replace")
    head = "\n".join(islice(text[:1_000_000].splitlines(), 100))
    dialect = clevercsv.Detector().detect(head, delimiters=[",", ";", "\t", "|"])
    try:
        grid = pl.read_csv(
            text.encode(),
            has_header=False,
            infer_schema=False,
            separator=(dialect and dialect.delimiter) or "\x1f",
            quote_char=(dialect and dialect.quotechar) or None,
        )
    except pl.exceptions.PolarsError as error:
        raise no_table from error
    return grid.select(pl.all().str.strip_chars().replace("", None)).filter(pl.any_horizontal(pl.all().is_not_null()))
