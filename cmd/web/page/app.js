// Keeps the state in the URL, and shows what the engine makes of it.
import { drawCharts } from "./chart.js";
import { $, html } from "./dom.js";
import { loadFilm } from "./film.js";

const choices = await (await fetch("api/choices")).json();
const exampleText = (name) => choices.examples.find((example) => example.Name === name)?.Text;
const pending = {};
let state, view, filmed, saving;

// ask returns the response, or nothing if there was a problem or a later request has replaced it.
async function ask(path, read) {
  pending[path]?.abort();
  const { signal } = pending[path] = new AbortController();
  try {
    const response = await fetch(`api/${path}`, { method: "POST", body: JSON.stringify(state), signal });
    if (response.headers.get("Content-Type") !== "application/problem+json") return await read(response);
    showProblem(await response.json());
  } catch {
    if (!signal.aborted) showProblem({ error: "ttlsim does not answer; is ttlsim web still running?" });
  }
}

function showProblem({ error = "", line }) {
  $("problem").textContent = line ? `Line ${line}: ${error}` : error;
  $("results").classList.toggle("stale", error !== "");
  if (line) $("edit").open = true;
  const lines = $("scenario").value.split("\n");
  $("scenario").rows = lines.length + 1;
  $("gutter").replaceChildren(...lines.map((_, i) => html("div", { className: i + 1 === line ? "wrong" : "" }, i + 1)));
}

async function update() {
  clearTimeout(saving); // browsers limit how often the URL may change
  saving = setTimeout(() => history.replaceState(null, "", `#${encodeURIComponent(JSON.stringify(state))}`), 150);
  const example = choices.examples.find((example) => example.Text === state.scenario);
  $("example").value = example?.Name ?? "";
  $("about").textContent = example?.About ?? "";
  $("pin").ariaPressed = Boolean(state.pinned);
  $("pin").textContent = state.pinned ? "Unpin" : "Pin this run";
  $("dead-share").value = $("dead-shown").value = Math.round(100 * state.deadShare);
  $("dead-shown").value += "%";
  const answer = await ask("run", (response) => response.json());
  if (!answer) return;
  view = answer;
  showProblem({});
  showResults();
  const film = await ask("film", (response) => response.text());
  if (film && film !== filmed) loadFilm(JSON.parse(filmed = film));
}

function showResults() {
  $("server").value = view.server;
  $("tiles").replaceChildren(...view.tiles.map((tile) => html("div", {}, html("dt", {}, tile.label), html("dd", {}, tile.value),
    ...(tile.pinned ? [html("dd", { className: "pinned" }, `pinned: ${tile.pinned}`)] : []))));
  $("verdict").replaceChildren(html("p", {}, view.verdict.join(" ")));
  $("notes").replaceChildren(...[...new Set(view.notes)].map((note) => html("li", {}, note)));
  drawCharts($("charts"), view.sketches);
  showSliders();
}

// A slider's element is kept while its label is, so that it stays under the pointer and in focus.
function showSliders() {
  const box = $("sliders");
  const kept = view.sliders.map((slider) => [...box.children].find((row) => row.firstChild.textContent === slider.label) ??
    html("label", { className: "slider" }, html("span", {}, slider.label), html("output"), html("input", { type: "range" })));
  for (const row of [...box.children]) if (!kept.includes(row)) row.remove();
  view.sliders.forEach((slider, i) => {
    const [, output, input] = kept[i].children;
    if (box.children[i] !== kept[i]) box.insertBefore(kept[i], box.children[i] ?? null);
    Object.assign(input, { max: slider.stops.length - 1, value: slider.at, ariaLabel: slider.label });
    output.value = input.ariaValueText = slider.value;
    input.oninput = () => {
      output.value = input.ariaValueText = slider.stops[input.value].label;
      change({ set: { ...state.set, ...slider.stops[input.value].set } });
    };
  });
}

function change(changes) {
  Object.assign(state, changes);
  if ($("scenario").value !== state.scenario) $("scenario").value = state.scenario;
  update();
}

function openURL() {
  state = { scenario: exampleText("needle"), set: {}, deadShare: 0.08 };
  try {
    change(JSON.parse(decodeURIComponent(location.hash.slice(1))));
  } catch {
    change({ scenario: exampleText(location.hash.slice(1)) ?? state.scenario }); // #otp names an example
  }
}

$("example").append(html("option", { value: "", hidden: true }, "edited"), ...choices.examples.map((example) => html("option", {}, example.Name)));
$("server").append(...choices.servers.map((name) => html("option", {}, name)));
$("example").onchange = () => change({ scenario: exampleText($("example").value), set: {} });
$("server").onchange = () => change({ set: { ...state.set, server: $("server").value } });
$("scenario").oninput = () => change({ scenario: $("scenario").value, set: {} });
$("reset").onclick = () => change({ set: {} });
$("pin").onclick = () => change({ pinned: state.pinned ? undefined : { scenario: state.scenario, set: state.set } });
$("dead-share").oninput = () => change({ deadShare: $("dead-share").value / 100 });
for (const button of document.querySelectorAll("[data-file]")) {
  button.onclick = async () => {
    const file = await ask(button.dataset.file, (response) => response.blob());
    if (file) html("a", { href: URL.createObjectURL(file), download: button.dataset.name }).click();
  };
}
addEventListener("resize", () => view && drawCharts($("charts"), view.sketches));
addEventListener("hashchange", openURL);
openURL();
