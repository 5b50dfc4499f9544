// The text's tokens, coloured by surprisal. The selected one shows its backoff path.

import { ask } from "./api.js";
import { backoffPath } from "./backoff-path.js";
import { chooseByArrows, html, markChosen, section } from "./dom.js";
import { BOS, bits, count, visible, word } from "./format.js";

let chosen = null; // the place last selected, and the spelling of the tokens it was among

export async function surprisal(model, page) {
  const { tokens } = await ask("explain", model, { sentence: page.text });
  // One scale for both cards: somewhat past the surprisal of a blind guess.
  const vocabulary = Math.max(...page.models.map((each) => each.vocab_size));
  const scale = Math.round(1.3 * Math.log2(vocabulary));
  const spelling = JSON.stringify(tokens.map((score) => score.token));
  const path = html("section", { class: "path" });
  const row = html(
    "div",
    { class: "tokens", role: "radiogroup", "aria-label": "Tokens", dir: direction() },
    tokens.map((score, at) => tokenButton(score, scale, () => selectEverywhere(spelling, at))),
  );

  function select(at) {
    markChosen(row, row.children[at], "aria-checked");
    const matched = tokens[at].ngram.filter((token) => token !== BOS).length;
    [...row.children].forEach((button, other) => {
      button.classList.toggle("matched", other <= at && other > at - matched);
    });
    path.replaceChildren(...backoffPath(model, tokens, at));
  }

  row.addEventListener("choose", () => chosen.spelling === spelling && select(chosen.at));
  select(chosen?.spelling === spelling ? chosen.at : Math.max(tokens.length - 2, 0));
  const foot = html("div", { class: "foot" }, totals(tokens), legend(scale));
  return [section("surprisal", "Surprisal", chooseByArrows(row), foot), path];
}

function direction() {
  return getComputedStyle(document.getElementById("text")).direction;
}

/** The other card follows, if its model splits the text alike. */
function selectEverywhere(spelling, at) {
  chosen = { spelling, at };
  for (const row of document.querySelectorAll(".tokens")) row.dispatchEvent(new Event("choose"));
}

function tokenButton(score, scale, onclick) {
  const unknown = score.oov ? ", unknown" : "";
  return html(
    "button",
    {
      class: score.oov ? "token unknown" : "token",
      role: "radio",
      "aria-label": `${visible(score.token)}, ${bits(score.bits)} bits${unknown}`,
      "--heat": Math.max(0, Math.min((score.bits ?? scale) / scale, 1)),
      onclick,
    },
    word(score.token),
    html("small", { dir: "ltr" }, bits(score.bits)),
  );
}

function totals(tokens) {
  const total = tokens.reduce((sum, score) => sum + (score.bits ?? Infinity), 0);
  const perplexity = 2 ** (total / tokens.length);
  const entry = (name, value) => html("div", {}, html("dt", {}, name), html("dd", {}, value));
  return html(
    "dl",
    { class: "totals" },
    entry("perplexity", count(perplexity, 1)),
    entry("bits in all", count(total, 1)),
    entry("unknown", count(tokens.filter((score) => score.oov).length)),
  );
}

function legend(scale) {
  return html("p", { class: "legend", "aria-hidden": true }, "0", html("i"), `${scale}+ bits`);
}
