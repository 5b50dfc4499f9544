"""How often `classify` names the language of a saying from Debian's `fortunes` packages.

Run `python -m benchmarks.languages`. Every tenth distinct saying is held out, whatever its length.
A saying's language is taken to be its package's, though some quote English or computer code.
"""

import re

import onegin
from benchmarks.corpus import unpacked_packages

PACKAGES = {"en": "fortunes", "pt": "fortunes-br"} | {
    language: f"fortunes-{language}"
    for language in ("bg", "cs", "de", "eo", "es", "it", "pl", "ru")
}
# Pictures made of characters, and the Slovak sayings that come with the Czech ones.
OTHER_FILES = {"ascii-art", "asciiart", "klasik-sk"}
SETTINGS = {"character 5-grams": (5, "chars", 1), "word bigrams, min_count=2": (2, "words", 2)}


def sayings_of(package: str) -> list[str]:
    """Each saying once, on one line, in the order of the files."""
    sayings = []
    with unpacked_packages([package]) as unpacked:
        for path in sorted((unpacked / "usr/share/games/fortunes").rglob("*")):
            is_text = path.is_file() and not path.is_symlink() and path.suffix != ".dat"
            if is_text and path.name not in OTHER_FILES:
                text = path.read_text(encoding="utf-8", errors="replace")
                sayings += [" ".join(part.split()) for part in re.split(r"(?m)^%$", text)]
    return list(dict.fromkeys(filter(None, sayings)))


def main() -> None:
    training, held_out = {}, {}
    for language, package in PACKAGES.items():
        sayings = sayings_of(package)
        training[language] = [saying for number, saying in enumerate(sayings) if number % 10]
        held_out[language] = sayings[::10]
    total = sum(map(len, held_out.values()))
    for name, (order, tokenizer, min_count) in SETTINGS.items():
        models = {
            language: onegin.train(sayings, order, tokenizer=tokenizer, min_count=min_count)
            for language, sayings in training.items()
        }
        right = {
            language: sum(verdict.label == language for verdict in onegin.classify(models, sayings))
            for language, sayings in held_out.items()
        }
        print(f"{name}: {sum(right.values()) / total:.2%} of {total:,} sayings")
        for language, count in right.items():
            size = len(held_out[language])
            print(f"  {language}  {count / size:7.2%} of {size:,}")


if __name__ == "__main__":
    main()
