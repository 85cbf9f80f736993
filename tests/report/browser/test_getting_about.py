from playwright.sync_api import expect

from tests.report.browser.reading import CY, drawn_names, reload_at, says, search
from tests.report.random_results import causal_result


def test_the_browsers_back_and_reload_keep_the_place(visit, causal):
    page = visit(causal)
    search(page, "bmi")
    search(page, "pressure")
    page.locator("#threshold").fill("60")
    page.locator("#panel .evidence").first.click()
    reload_at(page, "from=age&to=pressure&by=Confidence&level=60")
    says(page, "#panel", "age acts directly on pressure")
    says(page, "#least", "60%")
    page.go_back()
    expect(page.locator("#panel h2")).to_have_text("pressure")
    page.go_back()
    says(page, "#status", "Around bmi")
    page.go_forward()
    says(page, "#status", "Around pressure")
    page.click("#back")
    says(page, "#status", "Around bmi")


def test_an_address_that_names_nothing_opens_the_overview(visit, causal):
    page = visit(causal)
    page.goto(f"{page.url}#name=nobody&module=length&path=9&from=a&level=x")
    page.reload()
    assert drawn_names(page) == set(causal.nodes.name)


def test_escape_goes_back_after_a_search_and_returns_the_focus(visit, causal):
    page = visit(causal)
    start = page.locator("#answer .evidence").first
    start.focus()
    page.keyboard.type("/bmi\nris")
    page.keyboard.press("Escape")
    expect(page.locator("#search")).to_have_value("")
    says(page, "#status", "Around bmi")
    page.keyboard.press("Escape")
    says(page, "#status", "Overview")
    expect(start).to_be_focused()
    for control in (start, page.locator("#edges .name").first, page.locator("#panel .name").first):
        control.press("Enter")
        expect(page.locator("#panel")).to_be_focused()
        page.keyboard.press("Escape")
        expect(control).to_be_focused()


def test_on_a_phone_labels_can_be_read_a_swipe_scrolls_and_a_tap_opens(visit):
    page = visit(causal_result(60, 90), width=390, has_touch=True, is_mobile=True)
    assert 13 * page.evaluate(f"{CY}.zoom()") >= 10
    page.locator("#graph").scroll_into_view_if_needed()
    frame, top = page.locator("#graph").bounding_box(), page.evaluate("scrollY")
    pan = page.evaluate(f"{CY}.pan()")
    touch = page.context.new_cdp_session(page)
    x, y = frame["x"] + 150, frame["y"] + 250
    for kind, step in [("touchStart", 0), *(("touchMove", k) for k in range(1, 9))]:
        points = [{"x": x, "y": y - 20 * step}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_function(f"() => scrollY > {top + 100}")
    touch.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
    assert page.evaluate(f"{CY}.pan()") == pan
    says(page, "#status", "Overview")
    hub = f"{CY}.nodes().max(box => box.degree()).ele"
    name = page.evaluate(f"{hub}.data('label')")
    page.locator("#graph").tap(position=page.evaluate(f"{hub}.renderedPosition()"))
    says(page, "#status", f"Around {name}")
