"""Holds a company's letterhead and format for reports."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from qa_anomaly.errors import InputError

PAPERS = ("A4", "Letter")
LONGEST_COMPANY = 200
LARGEST_LOGO = 2_000_000  # bytes


@dataclass(frozen=True)
class ReportStyle:
    company: str = ""
    logo: bytes = b""  # PNG, JPEG or SVG
    paper: Literal["A4", "Letter"] = "A4"
    decimal_comma: bool = False  # CSV with semicolons, as Excel expects wherever 1,5 is a number

    def __post_init__(self) -> None:
        if self.paper not in PAPERS:
            raise InputError(f"Unknown paper size '{self.paper}'. Use A4 or Letter.")
        if len(self.company) > LONGEST_COMPANY:
            raise InputError(f"The company's name is longer than {LONGEST_COMPANY} characters. Shorten it.")
        if len(self.logo) > LARGEST_LOGO:
            raise InputError(f"The logo is larger than {LARGEST_LOGO // 10**6} MB. Choose a smaller picture.")

    @property
    def text(self) -> str:
        logo = f"a logo of {len(self.logo):,} bytes" if self.logo else "no logo"
        mark = "comma" if self.decimal_comma else "point"
        return f"{self.company or 'No company'}, {logo}, {self.paper}, CSV with a decimal {mark}"


def read_logo(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            logo = file.read(LARGEST_LOGO + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if not logo:
        raise InputError(f"{path.name} is empty. Choose a PNG, JPEG or SVG picture.")
    return logo
