"""Finds the sentences that the source marks with `tr`. `python -m tests.translating` adds them to the .po files."""

import ast
from pathlib import Path

import polib

import qa_anomaly
from qa_anomaly.assets import RESOURCES

CATALOGUES = sorted((RESOURCES / "translations").glob("*.po"))


def marked_calls():
    for path in sorted(Path(qa_anomaly.__file__).parent.rglob("*.py")):
        if "import tr" in (source := path.read_text("utf-8")):
            calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
            yield from sorted(
                (call for call in calls if getattr(call.func, "id", "") == "tr"), key=lambda call: call.lineno
            )


def sentences():
    return list(dict.fromkeys(ast.literal_eval(call.args[0]) for call in marked_calls()))


if __name__ == "__main__":
    wanted = sentences()
    for path in CATALOGUES:
        catalogue = polib.pofile(str(path), wrapwidth=120)
        known = {entry.msgid: entry for entry in catalogue}
        catalogue[:] = [known.get(sentence) or polib.POEntry(msgid=sentence) for sentence in wanted]
        catalogue.save(newline="\n")
        print(f"{path.name}: {len(catalogue.untranslated_entries())} to translate")
