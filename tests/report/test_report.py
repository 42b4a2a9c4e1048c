import shutil
from html.parser import HTMLParser

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from engine.core.text import printable
from engine.store.items import VectorItem
from engine.store.workspace import Workspace
from tests import feature_examples
from tests.report.browser import chromium
from tests.samples import perform

AWKWARD_NAME = "<img src=x> #$^$%"
NOTE = "</script><b>doubtful"


@pytest.fixture(scope="module")
def reported(tmp_path_factory, in_context_folder):
    folder = tmp_path_factory.mktemp("report")
    workspace = Workspace(shutil.copytree(in_context_folder, folder / "workspace"))
    perform(workspace, "rename", kind="run", name="clusters", new_name=AWKWARD_NAME)
    perform(workspace, "note", run="greedy", base=5, note=NOTE)
    # A search for “music” ranks the whole word first, which is against the order of their MAP.
    by_map = sorted(perform(workspace, "bases", run="greedy")[0].rows, key=lambda row: row["map"])
    for row, label in ((by_map[0], "music"), (by_map[-1], "musical")):
        perform(workspace, "note", run="greedy", base=row["base"], label=label)
    perform(workspace, "report", runs=["greedy", AWKWARD_NAME, "senses"], file=str(folder / "page.html"))
    return workspace, folder / "page.html"


@pytest.fixture(scope="module")
def browser():
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("needs Chromium and its chromedriver")
    with chromium(driver) as opened:
        yield opened


class Page:
    def __init__(self, browser):
        self.browser = browser

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
        return self.browser.execute_script(script, selector)

    def shows(self, heading):
        WebDriverWait(self.browser, 60, 0.02).until(lambda _: self.texts("#detail h2")[0].startswith(heading))

    def heading(self, title, within="list"):
        return self.browser.find_element("xpath", f"//*[@id='{within}']//th[.='{title}']")

    def go(self, address):
        self.browser.get("about:blank")
        self.browser.get(address)

    def view(self):
        fields = [self.one(each).get_property("value") for each in ("#run", "#search")]
        return fields, self.listed(), self.texts("th[aria-sort]"), self.texts("#detail h2")

    def listed(self):
        return [int(text) for text in self.texts("#list td:first-child")]


@pytest.fixture
def page(browser, reported):
    page = Page(browser)
    page.go(reported[1].as_uri())
    yield page
    # A broken script, and anything that the page tried to load, would be logged.
    assert browser.get_log("browser") == []


def test_the_file_is_self_contained_and_keeps_words_as_text(reported):
    workspace, path = reported
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(path.read_text("utf-8"))
    assert {values[key][:5] for _, values in tags for key in ("src",) if key in values} == {"data:"}
    assert all(values["href"].startswith("#") for _, values in tags if "href" in values)
    assert [tag for tag, _ in tags].count("script") == 4
    text = "".join(texts)
    assert all(part in text for part in ("<script>", "--seed 0", workspace.item(VectorItem, "words").facts.sha256))
    assert "\x1b" not in text


def test_it_opens_on_the_bases_which_can_be_sorted_and_searched(page, reported):
    bases = perform(reported[0], "bases", run="greedy")[0].rows
    assert sorted(page.listed()) == list(range(8))
    assert not page.one("#evaluation").is_displayed()
    heading = page.heading("Active")
    for falls in (True, False):
        heading.click()
        values = [bases[base]["active"] for base in page.listed()]
        assert values == sorted(values, reverse=falls)
    page.one("body").send_keys("/", "DOUBTFUL")
    assert (page.listed(), page.one("#count").text) == ([5], "1 of 8 bases")
    page.one("#search").send_keys(Keys.DOWN)
    page.shows("Base 5:")
    assert page.texts("#detail .note") == [NOTE]
    stored = perform(reported[0], "base", run="greedy", base=5)[0].rows
    shown = list(map(float, page.texts("#detail td.n")))
    assert shown == pytest.approx([row["coefficient"] for row in stored], abs=0.01)


def test_a_word_shows_its_bases_and_every_view_has_an_address(page, reported):
    Select(page.one("#run")).select_by_index(1)
    page.shows(f"Bases of {AWKWARD_NAME}")
    page.one("#search").send_keys("<script>")
    page.shows("Bases of “<script>”")
    expected = perform(reported[0], "word", run=AWKWARD_NAME, word="<script>")[0].rows
    assert page.texts("#detail td:first-child") == [str(row["base"]) for row in expected]
    assert page.texts("#detail td:nth-child(3)") == [f"{row['share']:.0%}" for row in expected]
    page.one("#detail td a").click()
    page.shows(heading := f"Base {expected[0]['base']}:")
    page.go(page.browser.current_url)
    page.shows(heading)
    assert Select(page.one("#run")).first_selected_option.text == AWKWARD_NAME


def test_sentences_are_highlighted_as_in_the_app(page, reported):
    page.browser.get(f"{reported[1].as_uri()}#base/senses/2")
    page.shows("Base 2")
    table = next(table for table in perform(reported[0], "base", run="senses", base=2) if table.key == "sentences")
    column = next(column for column in table.columns if column.marks)
    stretches = [column.stretches(row) for row in table.rows[:8]]
    assert page.texts(".sentence") == [printable(row["sentence"]) for row in table.rows[:8]]
    assert page.texts("mark") == [printable(text) for each in stretches for text, strength in each if strength]


def test_the_scores_have_a_page_of_their_own_with_figures_that_load(page):
    page.one("header a[href='#evaluation']").click()
    WebDriverWait(page.browser, 60, 0.02).until(lambda _: page.one("#scores").is_displayed())
    widths = page.browser.execute_script("return [...document.images].map((image) => image.naturalWidth)")
    assert len(widths) >= 3
    assert all(widths)
    page.one("#evaluation th").click()
    assert page.texts("#evaluation .scroll:first-of-type td:first-child") == [AWKWARD_NAME, "greedy", "senses"]


def test_headings_take_only_the_keys_that_sort(page):
    def press(*keys):
        ActionChains(page.browser).send_keys(*keys).perform()
        return page.browser.switch_to.active_element

    titles = page.texts("#list th")
    assert press("/", Keys.DOWN, Keys.TAB).text == titles[0]
    page.browser.execute_script("addEventListener('keydown', (event) => (window.isTaken = event.defaultPrevented))")
    ActionChains(page.browser).key_down(Keys.CONTROL).send_keys("c").key_up(Keys.CONTROL).perform()
    assert page.browser.execute_script("return window.isTaken") is False
    orders = [press(key).get_attribute("aria-sort") for key in (Keys.ENTER, Keys.SPACE, Keys.ENTER)]
    assert orders == ["ascending", "descending", None]
    assert press(Keys.TAB * len(titles)) == page.one("#detail a")


def test_a_search_is_sorted_as_its_heading_says(page, reported):
    maps = [row["map"] for row in perform(reported[0], "bases", run="greedy")[0].rows]
    page.one("#search").send_keys("music")
    assert [maps[base] for base in page.listed()] == [min(maps), max(maps)]
    page.heading("MAP").click()
    assert [maps[base] for base in page.listed()] == [max(maps), min(maps)]


def test_the_address_keeps_the_run_the_search_and_the_sort(page):
    Select(page.one("#run")).select_by_index(1)
    page.shows(f"Bases of {AWKWARD_NAME}")
    page.one("#search").send_keys("e 1")
    page.heading("Active").click()
    page.one("#list tbody a").click()
    page.shows("Base ")
    seen = page.view()
    assert (seen[0], seen[2]) == ([AWKWARD_NAME, "e 1"], ["Active"])
    page.go(page.browser.current_url)
    assert page.view() == seen
    page.one("header a[href='#evaluation']").click()
    WebDriverWait(page.browser, 60, 0.02).until(lambda _: page.one("#scores").is_displayed())
    page.one("header a").click()
    page.shows("Bases of")
    page.go(page.browser.current_url)
    assert page.view()[:3] == seen[:3]


def test_the_address_keeps_the_sort_of_a_table_of_scores(page, reported):
    page.go(f"{reported[1].as_uri()}#evaluation")
    for _ in range(2):
        page.heading("Run", "evaluation").click()
    page.go(page.browser.current_url)
    assert page.texts("#evaluation .scroll:first-of-type td:first-child") == ["senses", "greedy", AWKWARD_NAME]


def test_an_address_shows_what_it_names_or_says_that_there_is_none(page, reported):
    headings = {
        "base/senses/8": "Base 8",
        "base/nope/2": "No run “nope”",
        "word/greedy/boat1": "Bases of “boat1”",
        "word/nope/boat1": "No run “nope”",
        "bases/nope": "No run “nope”",
        "bases/senses": "Bases of senses",
        "base/greedy/8": "No base “8”",
        "base/greedy": "No base “”",
        "base/greedy/0x1": "No base “0x1”",
        "word/greedy/what?": "No word “what?”",
        "splendid": "No such page",
        "bases": "Bases of greedy",
        "base/%E0/1": "No such page",
    }
    for address, heading in headings.items():
        page.browser.get(f"{reported[1].as_uri()}#{address}")
        page.shows(heading)
        assert bool(page.listed()) != heading.startswith(("No run", "No such")), address


def test_imported_explanations_are_listed_searched_and_shown(browser, filled, tmp_path):
    feature_examples.fill(filled)
    perform(filled, "report", runs=["sae"], file=str(tmp_path / "page.html"))
    page, address = Page(browser), (tmp_path / "page.html").as_uri()
    page.go(f"{address}#base/sae/3?search=vessels")
    page.shows("Base 3")
    assert (page.texts("#count"), page.texts("#list td.explanation")) == (["1 of 3 bases"], [feature_examples.SAID])
    assert page.texts("#detail .note") == [f"Imported explanation: {feature_examples.SAID}"]
    page.go(f"{address}#base/sae/40")
    page.shows("Base 40")


def test_a_base_shows_its_rule_as_text(browser, in_context, tmp_path):
    rule = "“<b>zebra</script>”"
    in_context.connection.execute(
        "UPDATE bases SET rule = ?, rule_score = 2, holds_from = 0.25 WHERE base = 3", (rule,)
    )
    perform(in_context, "report", runs=["senses"], file=str(tmp_path / "page.html"))
    page = Page(browser)
    page.go(f"{(tmp_path / 'page.html').as_uri()}#base/senses/3")
    page.shows("Base 3")
    assert page.texts("#detail dt") == ["Fires on", "Score", "Holds from"]
    assert [text.split()[0] for text in page.texts("#detail dd")] == [rule, "2.00", "0.25"]
    assert page.texts("#list td")[:2] == ["3", "2.00"]


def test_a_base_shows_what_it_promotes_and_is_found_by_either_side(browser, on_a_model, tmp_path):
    on_a_model.connection.execute("UPDATE leads SET leads_to = '<i>zebra' WHERE base = 3")
    perform(on_a_model, "note", run="gpt2", base=7, note="zebra", score=False)
    perform(on_a_model, "report", runs=["gpt2"], file=str(tmp_path / "page.html"), baselines=False)
    shown = {table.key: table.rows for table in perform(on_a_model, "base", run="gpt2", base=3, misses=False)}
    page, address = Page(browser), (tmp_path / "page.html").as_uri()
    page.go(f"{address}#base/gpt2/3")
    page.shows("Base 3")
    assert page.texts("#detail dd")[-1] == "<i>zebra"
    raised, lowered = (
        [printable(shown[key][0]["name"]), f"{shown[key][0]['effect']:.2f}"] for key in ("promotes", "lowers")
    )
    assert page.texts("#detail td")[:6] == [*raised, "", *lowered, ""]
    for search, bases in {"zebra": [3, 7], "leads+to+zebra": [3], "fires+on+zebra": [7]}.items():
        page.go(f"{address}#bases/gpt2?search={search}")
        assert sorted(page.listed()) == bases
