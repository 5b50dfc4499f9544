// Sentences sampled from the model.

import { ask } from "./api.js";
import { html } from "./dom.js";

const form = document.getElementById("sampling");
const { temperature, seed, continue: continuing } = form.elements;

export function watchSampling(refresh) {
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", refresh);
  form.elements["new-seed"].addEventListener("click", () => {
    seed.value = Math.floor(Math.random() * 1e6);
    refresh();
  });
}

export async function generate(model, page) {
  form.elements["temperature-shown"].value = temperature.valueAsNumber.toFixed(2);
  if (!seed.validity.valid)
    throw new Error("The seed must be a whole number of up to nine digits.");
  const prompt = continuing.checked ? page.text : "";
  const { sentences } = await ask("generate", model, {
    prompt,
    count: temperature.valueAsNumber ? 6 : 1, // At zero they would all be the same.
    seed: seed.valueAsNumber,
    temperature: temperature.valueAsNumber,
    max_tokens: model.tokenizer === "chars" ? 200 : 60,
  });
  const items = sentences.map((sentence) => {
    const onclick = () => {
      page.show("sentence");
      page.write(sentence);
      document.getElementById("text").focus();
    };
    const given = html("span", { class: "given" }, prompt);
    const drawn = sentence ? sentence.slice(prompt.length) : html("em", {}, "an empty sentence");
    return html("li", {}, html("button", { dir: "auto", onclick }, given, drawn));
  });
  return [
    html("ol", { class: "sentences" }, items),
    html("p", { class: "aside" }, "Choose a sentence to look inside it."),
  ];
}
