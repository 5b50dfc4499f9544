"""Driving `onegin serve` as its users do: from a browser, and from many programs at once."""

import http.client
import json
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from benchmarks.measure import BenchmarkError
from onegin import LanguageModel

if TYPE_CHECKING:
    from playwright.sync_api import Browser

NO_CHROMIUM = "Chromium is not on PATH. On Debian: apt-get install chromium."
Question = tuple[str, dict[str, Any]]  # a route and a body


def find_chromium() -> str | None:
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def browser() -> Iterator["Browser"]:
    from playwright.sync_api import sync_playwright

    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=find_chromium(), args=flags)) as opened,
    ):
        yield opened


@contextmanager
def served(*models: Path) -> Iterator[str]:
    """The address of a server in a process of its own."""
    command = [sys.executable, "-m", "onegin", "serve", *map(str, models), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            assert server.stdout
            if not (address := server.stdout.readline().strip()):
                raise BenchmarkError("onegin serve did not start.")
            yield address
        finally:
            server.terminate()


def questions(model: LanguageModel, lines: Sequence[str], count: int) -> list[tuple[Question, Any]]:
    """A mixture of requests, each with the library's own answer in the form of `gist`."""
    asked: list[tuple[Question, Any]] = []
    for number in range(count):
        line = lines[number % len(lines)]
        start = " ".join(line.split()[:3])
        body: dict[str, Any]
        answer: Any
        route = ("score", "explain", "predict", "generate")[number % 4]
        if route == "score":
            body, answer = {"sentences": [line, start]}, model.score_many([line, start]).tolist()
        elif route == "explain":
            body, answer = {"sentence": line}, [score[:2] for score in model.explain(line)]
        elif route == "predict":
            body, answer = {"context": start}, model.predict(start)
        else:
            # Each temperature has its own sampler, which the clients share.
            body = {"prompt": start, "seed": number, "temperature": 1 - number % 8 // 4 / 4}
            answer = [model.generate(**body)]
        asked.append(((route, body), answer))
    return asked


def gist(route: str, answer: dict[str, Any]) -> Any:
    if route == "score":
        return [score["log10_prob"] for score in answer["scores"]]
    if route == "explain":
        return [(score["token"], score["log10_prob"]) for score in answer["tokens"]]
    if route == "predict":
        return [(each["token"], each["prob"]) for each in answer["predictions"]]
    return answer["sentences"]


def wrong_answers(address: str, asked: Sequence[tuple[Question, Any]], clients: int) -> int:
    """Shares the requests among clients that run at once, each on its own connection."""

    def client(first: int) -> int:
        wrong = 0
        with closing(http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)) as link:
            for (route, body), expected in asked[first::clients]:
                content = json.dumps(body).encode()
                link.request("POST", f"/api/{route}", content, {"Content-Type": "application/json"})
                response = link.getresponse()
                content = response.read()
                wrong += response.status != 200 or gist(route, json.loads(content)) != expected
        return wrong

    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(client, range(clients)))
