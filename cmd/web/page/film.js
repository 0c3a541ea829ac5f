// Plays the engine's rounds over a grid of keys.
import { $, html } from "./dom.js";

let film, cells = [], next = 0, left = 0, timer = null;

export function loadFilm(loaded) {
  film = loaded;
  $("film-about").textContent = `${film.cells.toLocaleString("en")} keys on the server chosen. ` +
    `Each round ${film.draws ? "draws keys at random" : "takes the keys at its cursor"} and deletes the dead. ` +
    `If that is ${film.rule}, another follows at once.`;
  rewind();
}

function rewind() {
  pause();
  if (cells.length !== film.cells) {
    cells = Array.from({ length: film.cells }, () => html("div"));
    $("cells").replaceChildren(...cells);
  }
  for (const cell of cells) cell.className = "cell";
  for (const i of film.dead) cells[i].classList.add("dead");
  next = 0;
  left = film.dead.length;
  $("round").textContent = `Dead keys: ${left}. Press Play or Step.`;
}

function step() {
  if (next === film.frames.length) return rewind();
  for (const i of film.frames[next - 1]?.examined ?? []) cells[i].classList.remove("seen");
  const frame = film.frames[next++];
  for (const i of frame.examined) {
    cells[i].classList.replace("dead", "gone");
    cells[i].classList.add("seen");
  }
  left -= frame.expired;
  const share = Math.round(100 * frame.expired / Math.max(frame.examined.length, 1));
  const decision = left === 0 ? "None is left." : `${frame.repeat ? "That is enough to repeat at once." : "It waits for the next tick."} Dead keys left: ${left}.`;
  $("round").textContent = `Round ${next}, ${frame.seconds.toFixed(2)} s after the deadline: ` +
    `${frame.expired} of ${frame.examined.length} examined were dead (${share}%). ${decision}`;
}

function play() {
  step();
  if (next === film.frames.length) return pause();
  $("play").textContent = "Pause";
  timer = setTimeout(play, film.frames[next - 1]?.repeat ? 180 : 700);
}

function pause() {
  clearTimeout(timer);
  timer = null;
  $("play").textContent = "Play";
}

$("play").onclick = () => film && (timer ? pause() : play());
$("step").onclick = () => film && (pause(), step());
$("rewind").onclick = () => film && rewind();
