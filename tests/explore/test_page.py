"""The page, in Chromium."""

import math
import re

import pytest
from playwright.sync_api import expect

from benchmarks import web
from tests.conftest import absent

pytestmark = pytest.mark.filterwarnings("ignore::onegin.OneginWarning")

VIEWS = ["sentence", "graph", "heat-map", "generate"]


@pytest.fixture(scope="module")
def tab():
    if not web.find_chromium():
        absent(web.NO_CHROMIUM)
    with web.browser() as browser:
        yield browser.new_page()


@pytest.fixture
def page(tab, address):
    """The page, newly loaded. It must log no error and ask nothing of any other server."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
        "console": lambda line: line.text.startswith("Failed to load") or faults.append(line.text),
        "request": lambda request: request.url.startswith(address) or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1200, "height": 900})
    tab.emulate_media(color_scheme="light")
    tab.goto(address)
    yield settled(tab)
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


def settled(page):
    page.wait_for_function("() => document.getElementById('panel').ariaBusy === 'false'", polling=5)
    return page


def show(page, model, text, view="sentence", beside=None):
    choose(page, model, beside)
    page.fill("#text", text)
    if view != "sentence":
        page.click(f"#{view}")


def choose(page, model, beside):
    page.select_option("#first", label=model, force=True)
    page.select_option("#second", label=beside or "no other", force=True)


def texts(page, selector):
    return settled(page).locator(selector).all_text_contents()


def test_it_opens_with_a_sentence_under_two_models(page, models):
    sentence = page.input_value("#text")
    assert sentence
    assert texts(page, ".card h2") == ["words", "bigram"]
    left, right = (card.bounding_box() for card in page.locator(".card").all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]
    scores = [*models["words"].explain(sentence), *models["bigram"].explain(sentence)]
    assert texts(page, ".token small") == [f"{score.bits:.1f}" for score in scores]
    page.locator(".token").first.click()
    assert texts(page, ".path h3 .word") == [scores[0].token] * 2


def test_typing_colours_the_tokens_by_surprisal(page, models):
    show(page, "words", "")
    page.type("#text", "One of the zebra")
    scores = models["words"].explain("One of the zebra")
    assert texts(page, ".token .word") == [score.token for score in scores]
    assert texts(page, ".token.unknown .word") == [score.token for score in scores if score.oov]
    colours = page.eval_on_selector_all(
        ".token .word", "words => words.map(word => getComputedStyle(word).backgroundColor)"
    )
    lightness = [float(re.match(r"oklab\(([\d.]+)", colour)[1]) for colour in colours]
    by_bits = [light for _, light in sorted(zip([s.bits for s in scores], lightness, strict=True))]
    assert by_bits == sorted(lightness, reverse=True)
    assert by_bits[0] > by_bits[-1]


def test_the_backoff_path_multiplies_to_the_probability(page, models):
    show(page, "words", "of the the zebra")
    for at, score in enumerate(models["words"].explain("of the the zebra")):
        settled(page).locator(".token").nth(at).click()
        *factors, total = map(float, texts(page, ".path .number"))
        assert math.prod(factors) == pytest.approx(total, rel=2e-3)
        assert total == pytest.approx(10**score.log10_prob, rel=1e-3)
        if odds := re.match(r"1 in ([\d,.]+),", texts(page, ".path tfoot small")[0]):
            assert float(odds[1].replace(",", "")) == pytest.approx(1 / total, rel=0.05)
        found = models["words"].prob(score.ngram[-1], score.ngram[:-1])
        assert factors[-1] == pytest.approx(found, rel=1e-3)


def test_bars_extend_the_text(page, models):
    show(page, "spaces", "one of")
    likeliest = [each.token for each in models["spaces"].predict("one of", bos=True)]
    assert texts(page, ".bars .word") == likeliest
    page.locator(".bars button").nth(1).click()
    assert page.input_value("#text") == f"one of {likeliest[1]}"
    page.fill("#text", "of the fun")
    settled(page).locator(".endings button").first.click()
    [ending] = models["spaces"].predict("of the", prefix="fun", top=1, bos=True)
    assert page.input_value("#text") == f"of the {ending.token} "


def test_walking_the_graph(page, models):
    show(page, "words", "one of", "graph")
    step = models["words"].predict("one of", bos=True)[0].token
    settled(page).locator(".branch").first.press("Enter")
    assert texts(page, ".trail .word") == ["<s>", "one", "of", step]
    onward = models["words"].predict(["one", "of", step], bos=True, top=5)
    assert texts(page, ".branch .word") == [each.token for each in onward]
    expect(page.locator(".branch").first).to_be_focused()
    page.get_by_label("Go back to one").click()
    assert texts(page, ".root") == ["<s> one"]


def test_the_heat_map_by_key_and_pointer(page, models):
    def check(start):
        before, after = texts(page, ".reading .word")
        prob = models["chars"].prob(after, [*start, before])
        assert float(texts(page, ".reading strong")[0].strip("<%")) == pytest.approx(
            100 * prob, abs=0.051
        )
        return before

    show(page, "chars", "t", "heat-map")
    assert len(texts(page, ".matrix text")) == 2 * (len(models["chars"].vocab) - 1)
    assert check([]) == "<s>"
    page.locator(".matrix").press("ArrowDown")
    assert check([]) != "<s>"
    page.check("#after-text")
    settled(page).locator(".matrix text", has_text=re.compile("^h$")).first.hover()
    assert check(["<s>", "t"]) == "h"


def test_a_large_heat_map_keeps_its_letters_and_its_reading_in_sight(page):
    show(page, "chars", "", "heat-map", beside="words")
    assert texts(page, ".matrix text")[:4] == ["<s>", "▁", "a", "b"]
    matrix = page.locator(".matrix").first
    assert matrix.evaluate("frame => frame.scrollWidth - frame.clientWidth") == 0
    page.set_viewport_size({"width": 360, "height": 400})
    matrix.focus()
    reading, cursor = page.locator(".reading").first, page.locator(".cursor").first
    for key in ["ArrowDown", "ArrowUp"]:
        for _ in range(40):
            page.keyboard.press(key)
        expect(reading).to_be_in_viewport(ratio=1)
        foot = page.locator(".foot").first.bounding_box()
        assert foot["y"] + foot["height"] <= cursor.bounding_box()["y"] < 400


def test_a_model_is_not_shown_beside_itself(page):
    show(page, "words", "one", beside="words")
    assert texts(page, ".card h2") == ["words"]


def test_generating(page, models):
    show(page, "words", "The", "generate")
    page.fill("#temperature", "0.5")
    page.fill("#seed", "7")
    page.check("#continue")
    expected = models["words"].generate_many(6, "The", seed=7, temperature=0.5, max_tokens=60)
    assert texts(page, ".sentences button") == expected
    page.locator(".sentences button").first.click()
    assert page.input_value("#text") == expected[0]
    expect(page.locator("#sentence")).to_have_attribute("aria-selected", "true")


def test_by_keyboard_alone(page, models):
    show(page, "words", "one of")
    settled(page).focus("#text")
    for key in ["Tab", "Tab", "ArrowLeft"]:
        page.keyboard.press(key)
    assert texts(page, ".path h3 .word") == ["one"]
    for key in ["Tab", "Enter"]:
        page.keyboard.press(key)
    best = models["words"].predict("one of", bos=True)[0].token
    assert texts(page, ".token .word") == ["one", "of", best, "</s>"]
    expect(page.locator(".bars button").first).to_be_focused()
    for key in ["Shift+Tab", "Shift+Tab", "ArrowRight"]:
        page.keyboard.press(key)
    expect(page.locator(".tree")).to_be_visible()


def test_markup_stays_text(page):
    show(page, "mle", "")
    for view in VIEWS:
        page.click(f"#{view}")
        assert "<script>a" in "".join(texts(page, "#cards"))
        assert page.locator("#cards :is(script, img, b, s)").count() == 0
    show(page, "spaces", "<s> <b>bold</b> a\u202eb")
    page.click("#sentence")
    assert texts(page, ".token .word") == ["<b>bold</b>", "aU+202Eb", "</s>"]


@pytest.mark.parametrize("view", VIEWS)
def test_every_kind_of_model_on_a_narrow_screen(page, view):
    page.set_viewport_size({"width": 320, "height": 640})
    show(page, "words", "of the " + "z" * 60, view)
    for pair in [
        ("chars", "pieces"),
        ("mle", "unigram"),
        ("index", "cache"),
        ("compact", "probing"),
    ]:
        choose(page, *pair)
        assert texts(page, ".card h2") == list(pair)
        assert texts(page, ".problem") == []
        assert not re.search("NaN|undefined|null|Infinity", texts(page, "#cards")[0])
        assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_what_a_model_cannot_do(page):
    show(page, "mle", "of of", beside="hashes")
    assert texts(page, ".path tfoot small")[0] == "impossible without smoothing"
    assert texts(page, ".token .word") == ["of", "of", "</s>"] * 2
    assert "without its words" in texts(page, ".next .problem")[0]


def test_a_cache_reads_several_lines(page, models):
    show(page, "cache", "one of")
    page.press("#text", "End")
    page.keyboard.type("\none of")
    scores = models["cache"].explain("one of\none of")
    assert texts(page, ".token small") == [f"{score.bits:.1f}" for score in scores]
    assert "no factors" in texts(page, ".path")[0]


def test_dark_follows_the_system(page):
    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return max(map(int, re.findall(r"\d+", colour)))

    assert brightness() > 200
    page.emulate_media(color_scheme="dark")
    assert brightness() < 50


def test_a_lost_server_is_reported_and_found_again(page):
    page.route("**/api/*", lambda route: route.abort())
    page.fill("#text", "one")
    assert "does not answer" in texts(page, ".problem")[0]
    page.unroute("**/api/*")
    page.fill("#text", "two")
    assert texts(page, ".problem") == []
