// Browses the recordings. Only one moment is asked for at a time, and the newest wish follows it.

import { $, fill, make, write } from "./elements.js";
import { drawMap } from "./map.js";

const TRACE_S = 1.2, TRACE_DEG = 120;
let trials = [], key, layer = "rgb", atS = 0, durationS = 0, steps = 0, busy = false, stale = false, playedAt;

async function get(path, query = {}) {
  const answer = await fetch(`${path}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value !== ""))}`);
  if (!answer.ok) throw new Error(await answer.text());
  $("error").hidden = true;
  return answer.json();
}

function fail(error) {
  write($("error"), error instanceof TypeError ? "The bridge does not answer." : error.message);
  $("error").hidden = false;
  play(false);
}

async function show() {
  stale = true;
  if (busy || !key) return;
  for (busy = true; stale; ) {
    const step = Math.sign(steps);
    steps -= step;
    stale = steps !== 0;
    const asked = { key, layer, step, at_s: atS, time_pressure: $("time_pressure").value, risky: $("risky").value };
    await get("moment", asked).then((moment) => draw(moment, asked)).catch(fail);
  }
  busy = false;
}

function draw(moment, asked) {
  $("time").max = durationS = moment.duration_s;
  if (asked.step) atS = moment.at_s;
  $("time").value = atS;
  write($("clock"), `${moment.at_s.toFixed(2)} of ${durationS.toFixed(1)} s`);
  if (moment.picture) $("frame").src = moment.picture;
  $("frame").hidden = !moment.picture;
  $("no-frame").hidden = Boolean(moment.picture);
  write($("no-frame"), moment.note);
  write($("note"), moment.picture ? `The frame at ${moment.frame_s.toFixed(2)} s. ${moment.note}` : "");
  $("synthetic").hidden = !moment.synthetic;
  for (const button of $("layers").children) button.ariaPressed = button.value === asked.layer;
  drawMap($("map"), moment.site, moment.things, moment.eyes);
  drawTrace(moment.trace);
}

function drawTrace(samples) {
  const { width, height } = $("trace"), pen = $("trace").getContext("2d");
  const y = (degrees) => (height / 2) * (1 - degrees / TRACE_DEG);
  pen.fillStyle = "#1d2229";
  pen.fillRect(0, 0, width, height);
  pen.fillStyle = "#333b46";
  for (let degrees = -90; degrees <= 90; degrees += 30) pen.fillRect(0, y(degrees), width, 2);
  pen.fillStyle = "#a3adba";
  pen.fillRect(width / 2, 0, 2, height);
  for (const [column, colour] of [[1, "#3cff78"], [2, "#f2c14e"]]) {
    pen.fillStyle = colour;
    for (const sample of samples) pen.fillRect((width / 2) * (1 + sample[0] / TRACE_S) - 2, y(sample[column]) - 2, 4, 4);
  }
}

function play(on) {
  playedAt = on ? performance.now() : undefined;
  if (on && atS >= durationS) atS = 0;
  write($("play"), on ? "Pause" : "Play");
}

function step(way) {
  play(false);
  steps += way;
  show();
}

function list() {
  const words = $("filter").value.toLowerCase().split(" ");
  const found = trials.filter((t) => words.every((word) => `${t.participant} ${t.id} ${t.about}`.toLowerCase().includes(word)));
  fill($("trials"), found.map((trial) => [trial, trial.key === key]), ([trial, chosen]) => {
    const onclick = () => {
      [key, atS] = [trial.key, 0];
      list();
      show();
    };
    const row = make("tr", {}, make("td", {}, make("bdi", {}, trial.participant), make("small", {}, `${trial.id}: ${trial.about}`)),
      make("td", { className: "tight" }, make("button", { onclick }, "Open")));
    row.dataset.status = chosen ? "now" : "";
    return row;
  });
}

for (const button of $("layers").children) button.onclick = () => show((layer = button.value));
$("time").oninput = () => show((atS = Number($("time").value)));
$("time_pressure").onchange = $("risky").onchange = show;
$("back").onclick = () => step(-1);
$("forth").onclick = () => step(1);
$("play").onclick = () => play(!playedAt);
$("filter").oninput = list;
document.onkeydown = (event) => {
  const way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!way || event.target.matches("select, [type=search]")) return;
  event.preventDefault();
  step(way);
};
setInterval(() => {
  if (!playedAt) return;
  const now = performance.now();
  [atS, playedAt] = [Math.min(atS + (now - playedAt) / 1000, durationS), now];
  if (atS >= durationS) play(false);
  show();
}, 66);
get("trials").then((found) => {
  trials = found;
  if (!trials.length) write($("no-frame"), "No trial has been recorded into this folder yet");
  list();
}).catch(fail);
