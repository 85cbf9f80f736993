"""What a reader does on the page, and sees there."""

from xml.etree import ElementTree

from playwright.sync_api import expect

# Cytoscape.js keeps its instance on the element that it draws in.
CY = "document.getElementById('graph')._cyreg.cy"


def drawn_names(page):
    return set(
        page.evaluate(f"{CY}.nodes('.variable').not('.filtered').map(node => node.data('label'))")
    )


def drawn_edges(page):
    # Cytoscape.js applies a change of style at its next frame.
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.evaluate(f"{CY}.edges(':visible').length")


def click_in_graph(page, point):
    page.locator("#graph").click(position=page.evaluate(f"{CY}.{point}"))


def search(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")


def table_column(page, number):
    return page.locator(f"#edges tbody td:nth-child({number})").all_text_contents()


def says(page, part, *texts):
    for text in texts:
        expect(page.locator(part)).to_contain_text(text)


def reload_at(page, ending):
    """Playwright takes a change of address that it has yet to hear of for the reload itself."""
    page.wait_for_url(lambda address: address.endswith(ending))
    page.reload()


def saved_picture(page):
    """The name of the saved SVG file, and its root."""
    with page.expect_download() as saved:
        page.click("#save-svg")
    return saved.value.suggested_filename, ElementTree.parse(saved.value.path()).getroot()


def texts_of(picture):
    return [each.text for each in picture.iterfind(".//{*}text")]
