// Joins the text, the choice of models and the tabs to the views.
//
// A view is an async function of a model and the page, which gives the content of one card.

import { ask, listModels } from "./api.js";
import { chooseByArrows, html, markChosen, problem, redraw } from "./dom.js";
import { count } from "./format.js";
import { generate, watchSampling } from "./generate.js";
import { graph } from "./graph.js";
import { heatMap } from "./heat-map.js";
import { nextTokens } from "./next-tokens.js";
import { surprisal } from "./surprisal.js";

const [text, first, second, tabs, panel, cards] = "text first second tabs panel cards"
  .split(" ")
  .map((id) => document.getElementById(id));

const sentence = (model, page) => Promise.all([surprisal(model, page), nextTokens(model, page)]);
const views = { sentence, graph, "heat-map": heatMap, generate };
let models = [];
let view;

const page = {
  get text() {
    return text.value;
  },
  get models() {
    return [...new Set([models[first.value], models[second.value]])].filter(Boolean);
  },
  write(value) {
    text.value = value;
    refresh();
  },
  show,
  refresh,
};

const [drawing, stale] = [new Set(), new Set()];

/** A view has one round of requests at a time, so answers keep their order and never pile up. */
async function refresh() {
  const name = view;
  stale.add(name);
  panel.setAttribute("aria-busy", true);
  if (drawing.has(name) || !models.length) return;
  drawing.add(name);
  while (name === view && stale.delete(name)) {
    const slow = setTimeout(() => name === view && cards.classList.add("waiting"), 400);
    const content = await Promise.all(page.models.map((model) => card(model, name)));
    clearTimeout(slow);
    if (name !== view) break;
    cards.classList.remove("waiting");
    redraw(cards, content);
  }
  drawing.delete(name);
  panel.setAttribute("aria-busy", drawing.has(view));
}

async function card(model, name) {
  const facts = [
    model.kind !== "n-gram" && model.kind,
    model.order && `${model.order}-gram`,
    model.smoothing,
    `vocabulary of ${count(model.vocab_size)}`,
  ].filter(Boolean);
  return html(
    "article",
    { class: `card ${name}`, "aria-label": model.name },
    html("header", {}, html("h2", {}, model.name), html("p", {}, facts.join(" · "))),
    await views[name](model, page).catch(problem),
  );
}

function show(name) {
  view = name;
  markChosen(tabs, document.getElementById(name), "aria-selected");
  panel.setAttribute("aria-labelledby", name);
  for (const guide of panel.querySelectorAll("[data-view]")) {
    guide.hidden = guide.dataset.view !== name;
  }
  refresh();
}

function offerModels() {
  const options = () => models.map((model, at) => new Option(model.name, at));
  first.append(...options());
  second.append(new Option("no other", ""), ...options());
  second.value = models.length > 1 ? 1 : "";
  document.getElementById("choice").hidden = models.length < 2;
}

/** A short sentence of the model's own, so that the page does not open empty. */
async function example(model) {
  const question = { count: 8, seed: 1, max_tokens: 40 };
  const { sentences } = await ask("generate", model, question).catch(() => ({ sentences: [""] }));
  const misfit = (each) => Math.abs(each.length - 45);
  return sentences.sort((a, b) => misfit(a) - misfit(b))[0];
}

chooseByArrows(tabs).addEventListener("click", ({ target }) => {
  if (target.id in views) show(target.id);
});
text.addEventListener("keydown", (event) => {
  // Only a model with caches reads more than one sentence.
  const oneLine = page.models.every((model) => model.kind !== "adaptive");
  if (event.key === "Enter" && oneLine && !event.isComposing) event.preventDefault();
});
for (const input of [text, first, second, document.getElementById("after-text")]) {
  input.addEventListener("input", refresh);
}
watchSampling(refresh);
show("sentence");

try {
  models = await listModels();
  offerModels();
  const patience = new Promise((resolve) => setTimeout(resolve, 1000, ""));
  const opening = await Promise.race([example(models[0]), patience]);
  page.write(text.value || opening);
} catch (error) {
  redraw(cards, [problem(error)]);
}
