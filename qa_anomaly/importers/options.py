"""What the user can say about a file, where it cannot be told from the file itself."""

from dataclasses import dataclass

from qa_anomaly.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    serial_column: str | None = None
    label_column: str | None = None
    defective_value: str | None = None
    ignore_columns: tuple[str, ...] = ()
    sheet: str | None = None


class Ambiguous(InputError):
    """The file can be read in several ways. Setting the field `option` to one of `choices` settles it."""

    def __init__(self, question: str, option: str, choices: tuple[str, ...]) -> None:
        super().__init__(f"{question} Say which with --{option.replace('_', '-')} ({', '.join(choices)}).")
        self.question, self.option, self.choices = question, option, choices
