"""A visit in a real browser, which fails on anything that a reader would hold against us."""

from contextlib import contextmanager


@contextmanager
def visit(browser, address, width, within=None, **options):
    complaints = []

    def check_width(page):
        # Datasette's own result tables may be wider than a phone.
        if "/data/" not in page.url and options.get("java_script_enabled", True):
            overflow = "document.documentElement.scrollWidth > innerWidth"
            complaints.extend([f"{page.url} scrolls sideways"] * page.evaluate(overflow))

    def check_request(request):
        if not request.url.startswith(within or address):
            complaints.append(f"a request to {request.url}")

    with browser.new_context(viewport={"width": width, "height": 720}, **options) as context:
        page = context.new_page()
        page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        page.on("pageerror", complaints.append)
        page.on("request", check_request)
        go = page.goto
        page.goto = lambda url: (go(url), check_width(page))
        page.goto(address)
        yield page
        check_width(page)
    assert complaints == []
