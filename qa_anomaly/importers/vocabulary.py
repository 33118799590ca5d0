"""The words by which plants name columns, rows, labels and uoms. Patterns match a whole `word`."""

import re
import unicodedata
from enum import StrEnum
from functools import lru_cache


@lru_cache(maxsize=50_000)
def word(text: str) -> str:
    """Drop letter case, accents, spacing and punctuation. A sign at either end stays."""
    if text.isascii() and text.isalnum():
        return text.lower()
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.strip().casefold()))
    text = re.sub(r"\s*[-=]{2,}>$|^\d\d?[a-z]?\. +(?=\w)", "", text)  # `Upper Limit --->`; a form's `8. Requirement`
    text = re.sub(r"^-(?=.)|(?<=.)-$|\(-\)", "−", text.replace("+/-", "±").replace("+-", "±"))
    return unicodedata.normalize("NFC", re.sub(r"[\s_.:/()\[\]'*-]", "", text))


class Words:
    def __init__(self, *patterns: str) -> None:
        self._match = re.compile("|".join(patterns)).fullmatch

    def __contains__(self, text: str | None) -> bool:
        return bool(text and self._match(word(text)))


_NO = "(?:no|nr|nb|num|number|nummer|id|code|#)"
_IN_TOLERANCE = "(?:with)?in(?:tol|tolerance|spec)"
SERIAL = Words(
    rf"(?:unit|part|engine|device|dut|uut|product|board)?(?:serial|sn|serno|serien|barcode|dmc)(?:{_NO}\d?|counter)?|dmcstring",
    r"(?:numero|no?)(?:de|di)?serie|matricola|vin|条码|シリアル(?:番号)?|製造番号|序列[号號]|序號|일련번호|시리얼(?:번호)?",
)
UNIT_NAME = Words(  # a serial where it differs from row to row
    rf"(?:unit|part|piece|item|product|device|dut|engine|motor|board|die|specimen|teile?|werkstuck|bauteil){_NO}?",
    r"id|uid|ident|name|编号|番号",
)
ROW_NAME = Words(rf"{_NO}u?|lfdnr|n°|(?:sample|probe|obs|observation|run|test|record){_NO}?|序号|번호")
COUNTER = Words(r"index|idx|row|rowid|rownumber|zeile|counter|zahler|seq|sequence|udi|unnamed\d+")
IDENTIFIER = re.compile(rf"(?i:.*[\s_.-]{_NO}\.?|.*(?:nummer|#))|.*[a-z](?:ID|Id|No|Nr|Number)").fullmatch
LOT = Words(rf"(?:lot|los|lote|chargen?){_NO}?|ロット(?:番号)?|批号|批次|로트")
TAG = Words(
    r"(?:lot|los|lote|batch|chargen?|machine|maschinen?|cavity|kavitat|nest|operator|op|inspector|prufer|bediener"
    r"|user|shift|schicht|gauge|gage|prufmittel|stand|teststand|station|line|linie|phase|subgroup|group|sample|order"
    r"|workorder|auftrags?|tool|werkzeug|mou?ld|fixture|spindle|pallet|wafer|site|socket|tester|supplier|plant|trial"
    rf"|appraiser|revision|rev|version|program|pset|recipe|year|month|week|day|type|model|modelversion){_NO}?",
    r"ロット(?:番号)?|作業者|批号|批次|操作员|로트",
)
REMARK = Words(r"comments?|notes?|remarks?|bemerkung|kommentar|method|instrument|source|utcoffset|planversion")
PART_NUMBER = Words(rf"part(?:no|nr|number|#)|pn|(?:article|artikel|sach|teile){_NO}|planid|品番|零件号|料[号號]")
PROGRAM = Words(rf"(?:program|programm|recipe|pset|ps|parameterset){_NO}?")
PART_TYPE = Words(rf"(?:part|product)(?:type|name)|part(?:no|number)|(?:article|artikel|sach|teile){_NO}|planid")
DIE_PLACE = Words(r"(?:die)?[xy](?:coord|loc|pos|adr)?")
TIME = Words(
    r"(?:test|start|meas|measure|measurement|inspection|production|mess|pruf|log)?"
    r"(?:date|time|datetime|dateandtime|timestamp|datum|zeit|uhrzeit|datumuhrzeit|datumzeit|zeitstempel)(?:utc|local)?",
    r"(?:measured|created|tested|inspected)(?:at|on)|day|fecha|hora|heure|日付|日時|時刻|日期|时间|날짜|시간",
)
DATE = Words(r".*(?:date|datum)|day|fecha|日付|日期|날짜")
LABEL = Words(
    r"(?:test|final|overall|total|inspection|qc|gesamt|pruf)?(?:result|status|verdict|judge?ment|outcome|ergebnis)",
    r"label|class|quality|evaluation|disposition|bewertung|urteil|resultat|resultado|pf|okn(?:ok|g)|ionio",
    r".*pass[+|]?fail.*|(?:総合|综合)?(?:判定|判[断斷]|结果|結果)|판정",
)
FAILURE_FLAG = Words(  # 1 or true means defective
    r"(?:is|has|machine|test|part)?(?:defect(?:ive)?|defekt|fail(?:ed|ure)?|fault[y]?|reject(?:ed)?|scrap|bad|nok|notok|nio"
    r"|ng|anomaly|anomalous|outlier|ausschuss|fehler)(?:flag)?|不良"
)
PASS_FLAG = Words(
    r"(?:is|test|part)?(?:pass(?:ed)?|ok|good|io|gut|accept(?:ed)?|conform(?:ing|s)?)(?:flag|fg)?|合格", _IN_TOLERANCE
)
FAULT = Words(  # anything in it but 0 or a word for "none" means defective
    r"(?:error|fail(?:ure)?|fault|defect|reject|fehler)(?:code|reason|mode|type|item)s?|(?:listof)?fail(?:ing|ed)tests",
    r"oot|out(?:of)?(?:tol|tolerance|spec)|exceed|超差",
)
NO_FAULT = Words(r"0+|none|no(?:error|fail(?:ure)?|fault|defect)s?|keine?r?")
BIN = Words(rf"(?:hard|soft|h|s|hw|sw)?bin{_NO}?")  # a tester's sorting: 1 is good

GOOD = Words(
    r"ok|okay|io|pass|passed|good|gut|go|accept|accepted|conforme?|conforming|apro[bv]ado",
    _IN_TOLERANCE,
    r"bueno|bon|合格|良品?|합격|[✓✔○]",
)
BAD = Words(
    r"nok|notok|nio|[+−]?ng|nogo|nogood|ko|fail(?!safe).*|bad|defect|defective|defekt|faulty|reject|rejected|scrap|oo[ts]"
    r"|out(?:of)?(?:tol|tolerance|spec)|schlecht|ausschuss|non?conform(?:e|ing)?|reprovado|rechazado|malo|不合格|不良品?|불합격|[✗✘×]"
)
UNSETTLED = Words(r"\?+|pending|(?:on)?hold|rework|retest|inspect|notjudged|unknown|open|abort(?:ed)?|error|tbd")
SILENT = Words(r"done|completed?|finished|skip(?:ped)?|nottested|info")  # such a label says nothing of quality
YES = Words(r"1|true|yes|x|y|t|ja|wahr|oui|vrai|si|verdadero")
NO = Words(r"0|false|no|n|f|nein|falsch|non|faux|falso")

CHARACTERISTIC = Words(
    r"(?:characteristics?|char|features?|parameters?|param|merkmals?|prufmerkmal|dimensions?|variable)(?:name)?",
    r"(?:test|measurement|meas|signal|step)(?:name|item)|messgrosse|dimensionspecification|(?:測定|検査)箇所|(?:測定|測量|测量|测试)?(?:項目|项目|專案)|항목",
)
DESCRIPTION = Words(
    r"description|desc|name|bezeichnung|test|measurement|measure|item|signal|sensor|metric|property|parts"
)
QUALIFIER = Words(r"axis|ax|control|element|pin")  # tells the rows of one feature apart
NUMBERING = Words(
    rf"(?:test|step|qa|char|characteristic|feature|dim|item|balloon|bubble|merkmals?)?{_NO}|pos|balloon|axis|ax"
)
VALUE = Words(
    r"(?:measured|measurement|meas|mes|actual|test)?(?:value|val)|actual|measured|meas|reading|measurement|results?",
    r"(?:actual|measured|inspection|measurement)(?:results?|dimension|size)|testvalue1?fig|.*measurementresults?(?:data)?|misurato|mesure|medido",
    r"(?:mess|ist)?wert|ist|istmass|valor|valeur|(?:測定|実測|實測|实测|测量|測量)[値值]|측정값",
)
SAMPLE = Words(r"(?:device|dut|part|piece|unit|sample|specimen|sn|serial|teil|probe|shot|cavity)(?:no|nr|#)?\d+")

ALSO_TAGS = Words(r"upper|lower|target|range|count|spec")  # like Max, these may start a unit's row


class Spec(StrEnum):
    """What a row or column says about a characteristic, instead of holding readings."""

    LOWER = "lower"
    UPPER = "upper"
    NOMINAL = "nominal"
    LOWER_TOLERANCE = "lower tolerance"  # as a rule from the nominal, but some plants write the limit
    UPPER_TOLERANCE = "upper tolerance"
    LOWER_OFFSET = "lower offset"  # from the nominal for certain, and signed
    UPPER_OFFSET = "upper offset"
    MINUS = "minus"  # below the nominal, signed or not
    TOLERANCE = "tolerance"  # such as 0.1, 10 ±0.1 or 9.9 … 10.1
    SPECIFICATION = "specification"  # a whole tolerance, or else the nominal
    BONUS = "bonus"  # widens the upper limit of a position for one unit
    NATURAL = "natural"  # "lower", "upper" or "both": the limits that are natural boundaries
    MIN = "min"  # a limit or a statistic, by where it stands
    MAX = "max"
    UOM = "uom"
    ROLE = "role"
    STATISTIC = "statistic"
    SETTING = "setting"


EXTREMES = frozenset((Spec.MIN, Spec.MAX))
LIMITS = frozenset(Spec) - {Spec.UOM, Spec.ROLE, Spec.STATISTIC, Spec.SETTING, Spec.BONUS, Spec.NATURAL}
_LIMIT = "(?:spec|specification|tol|tolerance)?(?:limit|lim)|spec"
_TOL = "(?:toll?|tolerance|toleranz|dev|deviation|allowance|abmass)"
_SPECS = {
    Spec.LOWER: Words(
        rf"lsl|usg|ugw|ltl|ll|lie|limitl|lowl|(?:lower|low|lo|min|l)(?:{_LIMIT})|(?:{_LIMIT})(?:lower|low|lo|min)|lower",
        r"untere(?:toleranz|spezifikations)?grenze|untergrenze|unterergrenzwert|limiteinferieure?|下限値?|하한|>=?|≥",
    ),
    Spec.UPPER: Words(
        rf"usl|osg|ogw|utl|ul|lse|limitu|highl|(?:upper|high|hi|max|u|h)(?:{_LIMIT})|(?:{_LIMIT})(?:upper|high|hi|max)|upper",
        r"obere(?:toleranz|spezifikations)?grenze|obergrenze|oberergrenzwert|limitesuperieure?|上限値?|상한|<=?|≤",
    ),
    Spec.NOMINAL: Words(
        r"(?:nominal|nom|target|design)(?:value|val)?|soll(?:wert|mass)?|nenn(?:mass|wert)|(?:valeur|valore?)?nominale?|ref(?:erence)?value(?:fig)?",
        r"(?:基準|設計|设计|标称|標準|标准)[値值]",
    ),
    Spec.LOWER_TOLERANCE: Words(
        rf"(?:lower|low|lo|l|min|u(?=t$)|unteres?){_TOL}|{_TOL}(?:lower|low)|ut|utg|toll?inf|下限?公差|下偏差"
    ),
    Spec.UPPER_TOLERANCE: Words(
        rf"(?:upper|up|high|hi|max|o|oberes?){_TOL}|{_TOL}(?:upper|high)|ot|otg|utol|toll?sup|上限?公差"
    ),
    Spec.UPPER_OFFSET: Words(rf"(?:\+|plus){_TOL}|{_TOL}(?:\+|plus)%?|正公差|上偏差"),
    Spec.MINUS: Words(rf"(?:−|minus){_TOL}|{_TOL}(?:−|minus)%?|[負负]公差"),
    Spec.TOLERANCE: Words(r"±?(?:tol|tolerances?|toleranz)±?%?|±|limits|speclimits|公差"),
    Spec.SPECIFICATION: Words(
        r"specs?|specifications?|(?:design|drawing)?requirements?|specificationlimits|[規规]格[値值]?"
    ),
    Spec.BONUS: Words(r"bonus(?:tol|tolerance)?"),
    Spec.MIN: Words(r"min(?:imum)?(?:value)?|low|最小値?"),
    Spec.MAX: Words(r"max(?:imum)?(?:value)?|high|最大値?"),
    Spec.UOM: Words(r"(?:measurement)?units?|uom|unitofmeasure(?:ment)?|einheit|unite|unidad|[単单單]位|단위"),
    Spec.ROLE: Words(r"role"),
    Spec.STATISTIC: Words(
        r"mean|average|avg|xbar|median|mittelwert|mittel|durchschnitt|(?:grand|sub)?totals?|sum|summe|gesamt|count"
        r"|anzahl|n|range|spannweite|sd|std|stdd?ev|stdeviation|standarddeviation|stabw|standardabweichung|[36]?(?:sigma|σ)"
        r"|variance|[cp][pm]k?|[ul]cl|yield|samplesintol|numberofsamples|dev|deviation|abweichung|scostamento|ecart|outtol|outoftol"
        r"|%?(?:cv|rsd)%?|coefficientofvariation|logdensity|平均値?|合計|合计|標準偏差"
    ),
    Spec.SETTING: Words(
        rf"(?:bias|condition|cond|setting)\d*|tests?{_NO}|patterns?|resolution|displayname|displayedvalue|qty(?:tested)?|\w*priority|="
    ),
}


# Single words within a header. They count only for a column that has no limits.
CODE_WORDS = Words(
    r"year|month|week|id|cid|serial|sn|version|rev|revision|code|type|number|nr|state|status|mode|source|flag|addr"
    r"|address|index|program|pset|recipe|crc|checksum|fw|firmware|lot|wafer|barcode|dmc|jahr|monat|kw|zustand"
)
SETTING_WORDS = Words(r"set|setpoint|setting|preset|target|soll|sollwert|version")
DURATION = Words(
    r"(?:total)?(?:test(?:ing)?|exec(?:ution)?|elapsed)(?:time|duration)(?:m?s|sec)?|duration|elapsed|testt"
)
NEGATION = Words(r"nie|ne|non|not|no|nicht|niet|nem|nao|ikke|ej|не|不|불")
REFERENCE_PART = Words(r"master|golden|gold|ref|reference|spare|dummy|setup|meister|muster")
LIMIT_WORDS = Words(r"tol|tolerances?|toleranz|limits?|[lu]sl|[lu]tl|nominal|[ou][st]g")


@lru_cache(maxsize=50_000)
def words_in(header: str) -> tuple[str, ...]:
    """Split a header such as `STEP_TorqueMin` into its words, in lower case."""
    return tuple(each.lower() for each in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", header))


@lru_cache(maxsize=50_000)
def spec_of(text: str | None) -> Spec | None:
    return next((spec for spec, words in _SPECS.items() if text in words), None)


@lru_cache(maxsize=50_000)
def yes_means_defective(header: str) -> bool | None:
    """Say what yes means under a flag such as `Failed` or `Leak OK`. Return None for any other header."""
    if header in FAILURE_FLAG or header in PASS_FLAG:
        return header in FAILURE_FLAG
    spaced = " ".join(words_in(header))
    fails = re.search(r"\b(?:fail(?!.?safe)|n(?:ok|io|g)\b)|fail(?:ed)?$", spaced)
    passes = re.search(r"\b(?:pass(?!ive)|ok\b)|pass(?:ed)?$", spaced)
    misleading = re.search(r"\b(?:no|not|non)\b|(?:by|low|high|band) ?pass", spaced)
    return None if misleading or bool(fails) == bool(passes) else bool(fails)


def is_heading(text: str | None) -> bool:
    """Say whether a header is likely to hold this word."""
    return any(text in words for words in (SERIAL, UNIT_NAME, ROW_NAME, TAG, TIME, LABEL, CHARACTERISTIC, VALUE))


MISSING_MARKS = (
    r"(?i:[-–—?.*_/]+|n[./] ?[admv]\.?|nan|null|none|nil|missing|k\. ?a\.?|#[a-zäöü][\w/]*[!?]?|#+)|NA|na|ND|nd"
)
UNCALCULATED = "#UNCALCULATED"  # stands for a formula that has no result
MISSING = re.compile(MISSING_MARKS).fullmatch
OFF_SCALE = re.compile(
    r"(?i)[+-]?(?:over|under)[ -]?(?:flow|range|load)?|[+-]?(?:o\.?l|ovl|ovr|inf(?:inity)?|∞)|err(?:or)?"
).fullmatch

ELECTRIC = r"A|V|W|F|H|Hz|s|S|[Oo]hms?|OHMS?|Ω|Ω"
SCALABLE = rf"{ELECTRIC}|m|g|N|Pa|Nm|J|bar|[lL]"
_UOM = (
    rf"(?:[pnuµμmckKMGh]?(?:{SCALABLE})|(?i:mm|um|in|inch|mil|thou|ft|lbf?|lbs|oz|psi|rpm|ppm|ppb|deg[cf]?|rad|min|sec"
    r"|db[am]?|hrc|hv|hb|hp|cc|kwh|[mk]?ah|cst|grad)|[°º] ?[CF]?|[℃℉%‰\"″KCh]|1(?=/)|U(?=/))[²³23]?"
)
is_uom = re.compile(rf"{_UOM}(?:[/·*. -]{_UOM}){{0,2}}").fullmatch


def shape_of(text: str | None) -> str:
    """Return what serials of one series have in common: E-1001 and E-17 are both a-9."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", text or ""))
