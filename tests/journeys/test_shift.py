"""A shift of 200 units by key events alone, with no pause except where the Station asks something."""

import numpy as np
from PySide6.QtWidgets import QApplication

from tests.operating import Operator


def test_the_record_of_a_shift_is_exactly_what_was_typed(driver, example_path, usual_engine):
    driver.open(example_path)
    station, random = Operator(driver, usual_engine), np.random.default_rng(0)
    expected, held = [], []  # serial, readings, repeat, first typed, operator, lot, verdict

    def burst(keys):
        """Commits land between any two keys, as they do at a scanner's speed."""
        for key in keys:
            driver.type(key)
            if random.random() < 0.03:
                QApplication.processEvents()

    def answer(question, key):
        driver.settle()
        assert station.says[0] == question
        station.press(key)

    for number in range(200):
        serial, operator, lot = f"{number:06}", ("Ana", "Ben")[number // 100], f"L-{number // 50}"
        readings = usual_engine | {"Heat": f"{612 + random.uniform(-1, 1):.1f}".replace(".", ".,"[number % 2])}
        repeat, first_typed, verdict, end = "", {}, "OK", "\n\t"[number % 3 == 0]
        if number % 50 == 0:
            burst(f"OP:{operator}\nLot:{lot}\n")
        if number % 20 == 3:
            readings["Vibration"], verdict = "3.51", "INSPECT"
            held.append(serial)
        if number % 20 == 7:
            first_typed = {"Power": "740"}
            burst(station.keys_for(serial, end, **readings | first_typed))
            answer("Check the reading", "F5")
            burst(readings["Power"] + end)
        elif number % 20 == 11:
            burst(station.keys_for(serial, end, **readings).replace("4.20", f"OVER{end}4.20") + "\n")
        elif number % 20 == 15:
            serial, repeat, verdict = held[-1], "re-measurement", "INSPECT"
            burst(station.keys_for(serial, end, **readings))
            answer("Seen before", "F6")
        elif number % 20 == 19:
            burst(station.keys_for(expected[-1][0], end, **readings))
            answer("Seen before", "F8")
            burst(serial + end)
        else:
            burst(station.keys_for(serial, end, **readings))
        expected.append((serial, readings, repeat, first_typed, operator, lot, verdict))

    driver.settle()
    *shift, before = station.project.inspections.latest(201)
    assert before.serial == "E-102002"
    assert [
        (
            each.serial,
            each.readings,
            each.entry.repeat,
            each.entry.first_typed,
            each.operator,
            each.entry.tags["Lot"],
            each.verdict,
        )
        for each in reversed(shift)
    ] == expected
    assert station.says == ("OK", "000199")
    unseen = driver.window.workspace.page("Station").controller.verdicts.unseen.values()
    assert set(unseen) == set(held)
