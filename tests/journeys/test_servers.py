"""Load and traffic rise together; a machine with high load and low traffic is stuck."""

from tests.gui.model_page import cells, choose, open_fleet, show_tab
from tests.simulated import STUCK, servers


def test_a_stuck_server_is_caught_by_the_full_covariance_or_by_the_suggested_ratio(driver, tmp_path):
    page = open_fleet(driver, tmp_path, *servers(width=2))
    verdicts = []
    page.session.inspected.connect(lambda inspection: verdicts.append(inspection.verdict))

    def approve_and_inspect(serial):
        driver.click("Approve")
        driver.go_to("Station")
        driver.type("\n".join([serial, *STUCK.values(), ""]))
        driver.settle()
        driver.go_to("Model")

    for method in ("multivariate", "independent"):
        choose(driver, page.method, method)
        choose(driver, page.figures.chooser.rule, "False-alarm rate")
        driver.click("Fit")
        approve_and_inspect(method)
    misses = show_tab(driver, page, "Misses")
    assert [row[1] for row in cells(misses.list)].count("Missed defect") == 5
    assert {row[0] for row in cells(misses.readings)} == {"load", "traffic"}
    driver.click("Suggest formulas")
    assert "Catches 5 of 5 (now 0)" in driver.texts()
    driver.click("Add load per traffic")
    driver.click("Add and fit")
    driver.window.activateWindow()
    assert ["Known defects newly caught", "10"] in cells(show_tab(driver, page, "Rehearsal").groups)
    approve_and_inspect("with ratio")
    assert page.session.state.in_force.model.method == "independent"
    assert verdicts == ["INSPECT", "OK", "INSPECT"]
