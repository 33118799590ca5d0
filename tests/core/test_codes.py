"""GS1 and ISO/IEC 15434 codes."""

import pytest

from qa_anomaly.core.codes import Code, read_code
from qa_anomaly.errors import InputError

GTIN = "09506000134352"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"01{GTIN}10L-7\x1d21SN1", Code("SN1", "L-7", (), GTIN)),
        (f"]d201{GTIN}1127010410L-7\x1d240P-20\x1d21SN1\r\n", Code("SN1", "L-7", ("P-20",), GTIN)),
        (f"\x1d01{GTIN}21SN1\x1d", Code("SN1", "", (), GTIN)),
        (f"01{GTIN}21SN1", Code("SN1", "", (), GTIN)),
        (f"(01){GTIN}(10)L-7(21)SN1", Code("SN1", "L-7", (), GTIN)),
        (f"(01){GTIN}(10)L-7", Code("", "L-7", (), GTIN)),
        (f"[)>\x1e05\x1d01{GTIN}\x1d21SN1\x1d10L-7\x1e\x04", Code("SN1", "L-7", (), GTIN)),
        ("[)>\x1e06\x1d17V1A2B3\x1d1PX-9\x1dPP-20\x1d1TL-7\x1dSSN1\x1e\x04", Code("SN1", "L-7", ("P-20", "X-9"), "")),
        ("]d1[)>\x1d06\x1d25SUN123SN1\x1d\x1d", Code("UN123SN1", "", (), "")),
        ("[)>\x1e12\x1dMFR 1A2B3\x1dSER SN1\x1dPNR P-20\x1e\x04", Code("SN1", "", ("P-20",), "")),
    ],
)
def test_a_code_gives_its_serial_lot_and_part_numbers(text, code):
    assert read_code(text) == code


@pytest.mark.parametrize(
    "text", ["SN1", "21001", "10.01", "(7)A", GTIN, f"01{GTIN}10L-721SN1", "010950600013435321SN1"]
)
def test_text_that_is_not_surely_a_code_is_left_alone(text):
    assert read_code(text) is None


@pytest.mark.parametrize("text", ["[)>061PX-9SSN1", f"(01){GTIN}", "(01)09506000134353(21)SN1", "A\x1dB", "]d2", "[)>"])
def test_a_damaged_code_or_one_without_a_serial_is_refused(text):
    with pytest.raises(InputError, match="No serial or lot"):
        read_code(text)


@pytest.mark.parametrize(
    ("part", "code", "fits"),
    [
        ("Housing (p-20)", Code("1", "", ("X-9", "P-20"), ""), True),
        ("P-200", Code("1", "", ("P-20",), ""), False),
        ("line 4", Code("1", "", ("P-20",), ""), True),
        ("P-20", Code("1", "", (), GTIN), True),
        (f"P-20 {GTIN[1:]}", Code("1", "", (), GTIN), True),
        ("P-20 4006381333931", Code("1", "", (), GTIN), False),
    ],
)
def test_a_code_for_another_part_is_refused(part, code, fits):
    if fits:
        assert code.check_part(part, "line 4") is None
    else:
        with pytest.raises(InputError, match="This code is for part"):
            code.check_part(part, "line 4")
