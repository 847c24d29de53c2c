from urllib.parse import parse_qs, urlsplit

import leak
import pytest
from browser import import_playwright, launch
from samples import mbox, plain_mail
from serving import serving, serving_the_leak

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving_the_leak(tmp_path_factory.mktemp("page")) as started:
        yield started


@pytest.fixture(scope="module")
def expect():
    assertions = import_playwright().expect
    assertions.set_options(timeout=30_000)
    return assertions


@pytest.fixture(scope="module")
def chromium():
    with import_playwright().sync_playwright() as playwright, launch(playwright) as browser:
        yield browser


@pytest.fixture
def page(chromium):
    """Fails its test on a script error, a breach of the policy, or a request to anything but the page's own address."""
    page = chromium.new_page()
    requests, faults = [], []
    page.context.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "status of 400" in message.text or faults.append(message.text))
    yield page
    page.context.close()
    assert not faults
    assert not [url for url in requests if not url.startswith(requests[0].split("?")[0])]


def parameters(page):
    return parse_qs(urlsplit(page.url).query)


def test_search_filter_open_an_attachment_and_download_it(server, page, expect):
    titles = page.locator("a.title")
    page.goto(server.address)
    page.get_by_role("searchbox").fill("harbour")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("5 documents")
    expect(titles).to_have_count(4)
    expect(page.locator(".hits li", has_text="note.txt").locator("mark")).to_have_text("harbour")
    expect(page.locator(".notice")).to_contain_text("Not fully searched")

    page.locator(".facets").get_by_title("message/rfc822").click()
    expect(titles).to_have_count(2)
    page.get_by_role("link", name="2019: 1 document").click()
    expect(titles).to_have_text(["Harbour offer"])
    assert parameters(page) == {"q": ["harbour"], "type": ["message/rfc822"], "date": ["2019"]}
    page.reload()
    expect(page.get_by_role("link", name="2019-04: 1 document")).to_be_visible()

    titles.click()
    expect(page.locator(".headers")).to_contain_text("sender@example.org")
    page.locator("section", has_text="Attachments").get_by_role("link", name="deed.pdf").click()
    expect(page.locator("h1")).to_have_text("deed.pdf")
    assert page.title() == parameters(page)["id"][0][:12] + " – Docsieve"
    expect(page.locator(".text mark")).to_have_text("harbour")
    expect(page.locator("section", has_text="Inside").get_by_role("link")).to_have_text("Harbour offer")
    expect(page.locator("section", has_text="Other copies")).to_contain_text("bundle.zip > deed copy.pdf")
    expect(page.get_by_alt_text("Page 1")).not_to_have_js_property("naturalWidth", 0)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert (download.value.suggested_filename, download.value.path().read_bytes()) == ("deed.pdf", leak.DEED)

    page.go_back()
    expect(page.locator("h1")).to_have_text("Harbour offer")


def test_a_document_full_of_script_runs_none(server, page, expect):
    page.goto(server.address + "?q=booby")
    expect(page.locator(".snippet")).to_contain_text(["onerror", "onerror"])
    page.locator("a.title", has_text=leak.SCRIPT).click()
    expect(page.locator("h1")).to_have_text(leak.SCRIPT)
    expect(page.locator(".text")).to_contain_text(leak.SCRIPT)
    page.locator("section", has_text="Attachments").get_by_role("link").click()
    expect(page.locator("p.place")).to_contain_text(leak.HOSTILE_NAME.replace("\u202e", r"\u202e"))
    expect(page.locator(".text")).to_contain_text(leak.SCRIPT)
    with page.expect_download():
        page.keyboard.press("d")
    assert page.locator("main img, main script").count() == 0
    assert page.evaluate("window.ran") is None


def test_the_keyboard_reaches_every_match_of_a_long_text(server, page, expect):
    page.goto(server.address + "?q=needle+(")
    expect(page.get_by_role("alert")).to_contain_text("never closed")
    page.keyboard.type("/needle\n")
    expect(page.locator("a.title")).to_have_text("long.txt")
    page.keyboard.type("j\n")
    for key, match in [("j", 1), ("j", 2), ("j", 3), ("k", 1), ("Escape", 3)]:
        expect(page.get_by_role("status")).to_have_text(f"Match {match} of 3")
        expect(page.locator("mark[aria-current]")).to_be_in_viewport()
        page.keyboard.press(key)
    expect(page.locator("a.title")).to_be_focused()


def test_dragging_across_the_histogram_chooses_a_period(server, page, expect):
    page.goto(server.address + "?q=harbour")
    page.get_by_title("2010: 1 document").drag_to(page.get_by_title("2012: 0 documents"))
    expect(page.locator("a.title")).to_have_text(["Harbour minutes"])
    page.get_by_role("link", name="2010 to 2012").click()
    expect(page.locator("h1")).to_have_text("5 documents")


def test_the_run_view_follows_another_process(ds, data, page, expect):
    (data / "torn.zip").write_bytes(leak.FILES["mail copies/torn.zip"])
    ds("index", data)
    leak.write(data, {"few.mbox": mbox(plain_mail(number) for number in range(30)), "stuck.txt": b"never read"})
    with serving(ds) as server:
        page.goto(server.address + "?view=run")
        expect(page.get_by_text("No work is left")).to_be_visible()
        expect(page.locator(".gap", has_text="damaged")).to_contain_text("torn.zip")
        before = int(page.locator(".figure strong").first.inner_text())

        run = ds.start("index", data, env={"DS_WORKER_FAULT": "hang:stuck.txt"})
        expect(page.get_by_text("1 run at work")).to_be_visible()
        expect(page.locator("table", has_text="Reading now")).to_contain_text("stuck.txt")
        ds.kill(run)
        ds("index", data)
        expect(page.locator(".figure strong").first).to_have_text(str(before + 32))
        expect(page.locator(".spark span:not([style='height: 0%;'])").first).to_be_attached()
        expect(page.get_by_text("3 of 3 files done")).to_be_visible()
        page.goto("about:blank")
