"""Each page is a package. For example, the page "Model" is the class `ModelPage` in `model/page.py`."""

TITLES = ("Station", "Units", "Characteristics", "Model", "Trends")


def module_of(title: str) -> str:
    return f"{__name__}.{title.lower()}.page"
