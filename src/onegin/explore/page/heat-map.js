// The transition matrix. A likelier step has a square that is both larger and stronger in colour.

import { ask } from "./api.js";
import { html, svg } from "./dom.js";
import { BOS, EOS, count, percent, visible, word } from "./format.js";

const SMALL_VOCABULARY = 128; // the most that the API takes
const LIKELIEST = 30; // shown of a larger one
const CELL = 16;
const HALF_PAGE = 720; // the widest picture that, shrunk by a quarter, fits beside another
const GROUPS = [/^▁$/u, /^[\p{Ll}\p{Lo}]$/u, /^\p{L}$/u, /^.$/su, /^/];
const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export async function heatMap(model, page) {
  const whole = model.vocab_size <= SMALL_VOCABULARY;
  const top = whole ? SMALL_VOCABULARY : LIKELIEST;
  const { predictions } = await ask("predict", model, { top });
  const columns = predictions.map((prediction) => prediction.token);
  if (whole) columns.sort((a, b) => group(a) - group(b) || (a < b ? -1 : 1));
  const tokens = [BOS, ...columns];
  const start = document.getElementById("after-text").checked
    ? { context: page.text, bos: true }
    : {};
  const { probs } = await ask("transitions", model, { tokens, ...start });
  const rows = tokens
    .map((token, at) => ({ token, probs: probs[at].slice(1) }))
    .filter(({ token }) => token !== EOS && !(token === BOS && start.bos));
  const part = `The ${columns.length} likeliest of ${count(model.vocab_size)} tokens.`;
  return [matrix(rows, columns), !whole && html("p", { class: "aside" }, part)];
}

/** Small letters hold most of the pattern, so they come where no scrolling is needed. */
function group(token) {
  return GROUPS.findIndex((pattern) => pattern.test(token));
}

function matrix(rows, columns) {
  const margin = 12 + 7 * Math.max(...[BOS, ...columns].map((token) => [...label(token)].length));
  const [width, height] = [columns.length * CELL, rows.length * CELL];
  const reading = html("p", { class: "reading", role: "status" });
  const across = svg("rect", { class: "band", x: -margin, width: margin + width, height: CELL });
  const down = svg("rect", { class: "band", y: -margin, width: CELL, height: margin + height });
  const cursor = svg("rect", { class: "cursor", width: CELL, height: CELL });
  let [row, column] = [0, 0];

  function point(toRow, toColumn) {
    row = Math.max(0, Math.min(toRow, rows.length - 1));
    column = Math.max(0, Math.min(toColumn, columns.length - 1));
    for (const mark of [across, cursor]) mark.setAttribute("y", row * CELL);
    for (const mark of [down, cursor]) mark.setAttribute("x", column * CELL);
    const prob = html("strong", {}, percent(rows[row].probs[column]));
    reading.replaceChildren(
      "After ",
      word(rows[row].token),
      " comes ",
      word(columns[column]),
      " ",
      prob,
    );
  }

  function onpointermove(event) {
    const toPicture = picture.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toPicture);
    point(Math.floor(y / CELL), Math.floor(x / CELL));
  }

  function onkeydown(event) {
    const move = MOVES[event.key];
    if (!move) return;
    event.preventDefault();
    point(row + move[0], column + move[1]);
    cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  const picture = svg(
    "svg",
    {
      viewBox: `${-margin} ${-margin} ${margin + width + 1} ${margin + height + 1}`,
      "--width": `${margin + width}px`,
      "aria-hidden": true,
      onpointermove,
      onpointerdown: onpointermove,
    },
    svg("rect", { class: "ground", width, height }),
    [across, down, rows.map(squares), rows.map(rowLabel), columns.map(columnLabel), cursor],
  );
  point(0, rows[0].probs.indexOf(Math.max(...rows[0].probs)));
  const name = "Transition matrix. Move with the arrow keys.";
  const frame = {
    class: margin + width > HALF_PAGE ? "matrix wide" : "matrix",
    role: "application",
    "aria-label": name,
    tabindex: 0,
    onkeydown,
  };
  const scale = ["0", html("i"), "10%", html("i"), "100%"];
  const key = html("p", { class: "legend", "aria-hidden": true }, scale);
  return [html("div", { class: "foot" }, reading, key), html("div", frame, picture)];
}

function squares({ probs }, row) {
  return probs.map((prob, column) => {
    if (prob < 2e-4) return null;
    // Most transitions are rare, and on a linear scale would not show. 10% is half way.
    const strength = Math.min(prob, 1) ** 0.3;
    const side = (CELL - 1) * Math.min(1.3 * strength, 1);
    const [x, y] = [column, row].map((at) => (at + 0.5) * CELL - side / 2);
    return svg("rect", { class: "square", x, y, width: side, height: side, "--heat": strength });
  });
}

function label(token) {
  const characters = [...visible(token)];
  return characters.length > 10 ? `${characters.slice(0, 9).join("")}…` : characters.join("");
}

function rowLabel({ token }, at) {
  return svg("text", { x: -6, y: (at + 0.5) * CELL, "text-anchor": "end" }, label(token));
}

function columnLabel(token, at) {
  const x = (at + 0.5) * CELL;
  const upright = { x, y: -10, "text-anchor": "middle" };
  const turned = { transform: `translate(${x} -6) rotate(-90)` };
  return svg("text", [...label(token)].length > 1 ? turned : upright, label(token));
}
