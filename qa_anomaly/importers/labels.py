"""Which labels mean good and which defective. A word that is not known is doubtful, and never good."""

import re
from collections.abc import Sequence

import polars as pl

from qa_anomaly.importers import vocabulary as words
from qa_anomaly.importers.context import ReadContext, shortlist
from qa_anomaly.importers.tables import SourceColumn

_MANY = 20  # units; a check that all of them fail tells none from another


def label_key(text: str) -> str:
    """Return one key for the spellings of a label, such as 2, 2.0 and +2, or n.i.O. and NIO."""
    whole = re.fullmatch(r"\+?(-?[0-9]{1,18})(?:[.,]0*)?", text.strip())
    return str(int(whole[1])).replace("-", "−") if whole else words.word(text) or text


def labels_in(column: SourceColumn) -> list[str]:
    """Return the column's different labels, the commonest first, without the marks for missing."""
    counted = column.cells.drop_nulls().alias("label").value_counts().sort("count", "label", descending=[True, False])
    blank = r"[-–_./]+|n[./]?a\.?|nan|null" if column.header in words.FAULT else rf"(?!.*\?)(?:{words.MISSING_MARKS})"
    return [text for text in counted["label"] if not re.fullmatch(blank, text) and text not in words.SILENT]


def is_label_name(header: str) -> bool:
    return any(header in each for each in (words.LABEL, words.FAILURE_FLAG, words.PASS_FLAG, words.BIN))


def is_check(column: SourceColumn, sample: Sequence[str]) -> bool:
    """Say whether the column holds the outcomes of one check, as `PassBore` does with TRUE and FALSE."""
    is_flag = words.yes_means_defective(column.header) is not None
    keys = set(map(label_key, sample))
    if not keys or not (is_flag or column.header.split()[-1] in words.LABEL):
        return False
    answers = is_flag and all(key in words.YES or key in words.NO for key in keys)
    return answers or keys <= {"p", "f"}


def meanings(column: SourceColumn, context: ReadContext) -> dict[str, bool | None]:
    """Map each label to True for defective, False for good or None for doubtful."""
    labels = labels_in(column)
    keys = list(dict.fromkeys(map(label_key, labels)))
    known = {key: _usual_meaning(key, column.header, keys) for key in keys}
    good_value = context.options.good_value or (context.earlier.good_value if _is_as_before(context) else None)
    good, bad = _keys(good_value), _keys(context.options.defective_value)
    if good:
        known = {key: key not in good if not bad or key in good | bad else known[key] or None for key in keys}
    elif bad:
        others = [key for key in keys if key not in bad and key not in words.BAD and key not in words.UNSETTLED]
        alike = [key for key in others if _kind(key) in map(_kind, bad)]
        usual = [key for key in others if key in words.GOOD] or alike[:1]
        if taken := next((text for text in labels if label_key(text) in usual and text not in words.GOOD), None):
            context.found["good_value"] = taken
        known = {key: True if key in bad or key in words.BAD else False if key in usual else None for key in keys}
    elif (open_keys := [key for key in keys if key not in words.UNSETTLED]) and set(known.values()) == {None}:
        choices = tuple(sorted(dict.fromkeys(text for text in labels if label_key(text) in open_keys))[:12])
        question = f"which value in {column.title} means defective?"
        context.ask(question, "defective_value", choices, "good_value", "tag_columns")
        return {}
    if bad and keys and not bad & set(keys):
        context.note("absent label", f"In {column.title}, no unit has the label {context.options.defective_value}.")
    return {text: known[label_key(text)] for text in labels}


def _is_as_before(context: ReadContext) -> bool:
    return context.profile is not None and context.options.defective_value == context.profile.chosen.defective_value


def _keys(given: str | None) -> set[str]:
    return {label_key(each) for each in (given, *given.split(","))} if given else set()


def _kind(key: str) -> bool:
    return key.lstrip("−").isdigit()


def _counts_defects(header: str) -> bool:
    return any(each in ("defects", "faults", "errors") for each in words.words_in(header))


def _usual_meaning(key: str, header: str, keys: Sequence[str]) -> bool | None:
    if key in words.GOOD or key in words.BAD:
        return key in words.BAD
    if header in words.FAULT or (_kind(key) and _counts_defects(header)):
        return key not in words.NO_FAULT and key not in words.NO
    if header in words.BIN and _kind(key):
        return key != "1"
    if key in ("p", "f") and "t" not in keys and header not in words.FAILURE_FLAG:
        return key == "f"
    if (key in words.YES or key in words.NO) and (yes := words.yes_means_defective(header)) is not None:
        return (key in words.YES) == yes
    return None


def read_labels(columns: Sequence[SourceColumn], count: int, context: ReadContext) -> tuple[pl.Series, pl.Series]:
    """Return which units are defective (null where nobody said) and which are doubtful, by the worst column."""
    defective = pl.Series(dtype=pl.Boolean).extend_constant(None, count)
    doubtful = unsure = defective.fill_null(False)
    for column in columns:
        meant = meanings(column, context)
        said = column.cells.replace_strict(meant, default=None, return_dtype=pl.Boolean) if meant else defective
        defective = pl.select(pl.max_horizontal(defective, said)).to_series()
        if unknown := [text for text, meaning in meant.items() if meaning is None]:
            unclear = column.cells.is_in(unknown).fill_null(False)
            unsure = unsure | unclear
            context.cell_problems(column, unclear.arg_true().to_numpy(), lambda _: "says neither good nor defective")
        if False in meant.values() and column.header not in words.FAULT and column.header not in words.FAILURE_FLAG:
            blank = ~column.cells.is_in(
                [*meant, *(text for text in column.sample() if text in words.SILENT)]
            ).fill_null(False)
            doubtful = doubtful | blank
            if context.judging:
                context.cell_problems(column, blank.arg_true().to_numpy(), lambda _: "gives no result, as others do")
    checks = [each.header for each in columns if is_check(each, each.sample()) and not is_label_name(each.header)]
    if count >= _MANY and len(checks) == len(columns) and defective.sum() == count:
        cause = f"Every unit fails one of {shortlist(checks, 4)}, so these do not label them"
        context.note("failed checks", f"{cause}. If judged, each is INSPECT.")
        return defective.clear(count), defective
    return defective.set(unsure & ~defective.fill_null(False), None), doubtful | unsure
