"""`onegin serve` on the 5-gram: how soon the page answers a key, and the API under load."""

import random
import statistics
import sys
import warnings
from functools import partial

import onegin
from benchmarks import web
from benchmarks.agreement import same
from benchmarks.corpus import read_lines
from benchmarks.measure import BenchmarkError, Run, call, in_turn
from benchmarks.results import Row
from benchmarks.workspace import Workspace

SENTENCES_TYPED = 10  # in each run
REQUESTS = 10_000
CLIENTS = 16

# Times each key from its event to the end of the frame that shows the answer: the tokens, the
# backoff path and the bars. A word's endings are left out, since they wait for a pause in typing.
STOPWATCH = """() => {
  const panel = document.getElementById("panel");
  let pressed, stop;
  addEventListener("keydown", (event) => {
    pressed = event.timeStamp;
    window.answered = new Promise((resolve, reject) => {
      stop = resolve;
      setTimeout(reject, 60000, new Error("The page did not answer a key."));
    });
  }, true);
  new MutationObserver(() => {
    if (panel.ariaBusy === "true" || !stop) return;
    requestAnimationFrame(() => setTimeout(() => stop(performance.now() - pressed)));
  }).observe(panel, { attributeFilter: ["aria-busy"] });
}"""


def keystroke(space: Workspace) -> list[Row]:
    if not web.find_chromium():
        print(f"Skipped. {web.NO_CHROMIUM}", file=sys.stderr)
        return []
    model = onegin.load(space.model)
    lines = [line for line in read_lines(space.test) if line.isascii() and 40 < len(line) < 120]
    times: list[float] = []
    with web.served(space.model) as address, web.browser() as browser:
        page = browser.new_page()
        page.goto(address)
        page.wait_for_selector("[aria-busy=false]")
        page.evaluate(STOPWATCH)
        for line in random.Random(0).sample(lines, SENTENCES_TYPED * space.runs):
            page.locator("#text").select_text()
            for key in " ".join(line.split()):
                page.keyboard.press(key)
                times.append(page.evaluate("window.answered"))
            tokens = [score.token for score in model.explain(line)]
            same("tokens on the page", page.locator(".token .word").all_text_contents(), tokens)
            bars = [prediction.token for prediction in model.predict(line, bos=True)]
            same("bars on the page", page.locator(".bars .word").all_text_contents(), bars)
    job = "From a keystroke until Chromium has drawn the answer"
    return [
        Row(f"{job}, median", "ms", statistics.median(times)),
        Row(f"{job}, 99th percentile", "ms", statistics.quantiles(times, n=100)[-1]),
    ]


def many_clients(space: Workspace) -> list[Row]:
    lines = [line for line in read_lines(space.test) if 0 < len(line) < 1000]
    chosen = random.Random(0).choices(lines, k=REQUESTS)
    with warnings.catch_warnings(action="ignore", category=onegin.OneginWarning):
        asked = web.questions(onegin.load(space.model), chosen, REQUESTS)

    def ask_all(address: str) -> None:
        if wrong := web.wrong_answers(address, asked, CLIENTS):
            raise BenchmarkError(f"{wrong:,} of {REQUESTS:,} answers differ from the library's.")

    def with_new_server() -> Run:
        with web.served(space.model) as address:
            return call(partial(ask_all, address))

    [ours] = in_turn(space.runs, with_new_server)
    return [Row(f"Answering {REQUESTS:,} API requests from {CLIENTS} clients", "s", ours.seconds)]
