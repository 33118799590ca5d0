"""Lists the Station's languages, and loads the one that is chosen on this computer."""

import polib

from qa_anomaly.assets import RESOURCES
from qa_anomaly.core.language import set_translations
from qa_anomaly.gui.preferences import preferences

LANGUAGES = {"en": "English", "de": "Deutsch", "es": "Español", "zh_CN": "简体中文"}


def chosen_language() -> str:
    code = str(preferences().value("language"))
    return code if code in LANGUAGES else "en"


def speak_chosen_language() -> None:
    if (code := chosen_language()) == "en":
        set_translations({})
        return
    catalogue = polib.pofile(str(RESOURCES / "translations" / f"{code}.po"))
    set_translations({each.msgid: each.msgstr for each in catalogue.translated_entries()})
