"""What a user does on the page."""

from urllib.parse import urlencode

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

ADD = {"op": "add", "shape": "1000,1001", "dtype": "float16"}


def await_answer(page):
    page.wait_for_selector(".tool:not([hidden])[aria-busy=false]")
    assert page.locator(".tool.failed").count() == 0


def visit(page, site, **state):
    page.goto(f"{site}/#{urlencode(state)}")
    await_answer(page)


def enter(page, label, text):
    page.get_by_role("textbox", name=label, exact=True).fill(text)
    await_answer(page)


def paste_source(page, text):
    """In one piece. Playwright would type it into Firefox key by key."""
    page.locator("#source").evaluate(
        "(area, text) => { area.value = text; area.dispatchEvent(new Event('input')); }", text
    )
    await_answer(page)


def press(page, name):
    page.get_by_role("button", name=name).first.click()
    await_answer(page)


def shown_us(page, which):
    return float(page.locator(f"#{which} .headline b").inner_text().removesuffix(" us"))


def error_of(page, label):
    field = page.get_by_role("textbox", name=label, exact=True)
    expect(field).to_have_attribute("aria-invalid", "true")
    return page.locator(f"#{field.get_attribute('id')}-error")


def copied(page, button):
    """The text that pressing the button puts on the clipboard."""
    page.evaluate("""addEventListener("copy", (event) => {
        window.copied = event.clipboardData.getData("text/plain");
    })""")
    button.click()
    return page.evaluate("window.copied")


def code_of(page, name):
    page.locator("#code").get_by_role("button", name=name).first.click()
    return copied(page, page.locator("#code").locator(".primary"))
