// The link to the bridge, the live view and the alarm.

import { $, fill, make, write } from "./elements.js";
import { drawMap } from "./map.js";
import { connectControls, showAnswer, showStudy } from "./session.js";
import { audible, sound } from "./siren.js";

const SILENCE_MS = 2000, TEST_MS = 1500;
let socket, state, site, seat = "default", chosen = false, heardAt = performance.now(), testedAt = -Infinity;
let alarms = [], silenced = new Set();

function ask(action, fields = {}) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ do: action, seat, ...fields }));
  else showAnswer({ error: "The bridge does not answer. Start `salbridge serve` again." });
}

function connect() {
  socket = new WebSocket(`ws://${location.host}/socket`);
  socket.onopen = () => ask("watch");
  socket.onclose = () => setTimeout(connect, 500);
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    heardAt = performance.now();
    if (message.state) showState((state = message.state));
    else if (message.views) showViews(message.views);
    else if ("site" in message) site = message.site;
    else showAnswer(message);
  };
}

function watch(name) {
  seat = name;
  showViews({});
  ask("watch");
}

function showViews(views) {
  for (const name of ["frame", "attention", "uncertainty"]) {
    if (views[name]) $(name).src = views[name];
    $(name).hidden = !views[name];
    $(name).parentNode.querySelector("p").hidden = Boolean(views[name]);
  }
  $("gaze").hidden = !views.gaze;
  if (views.gaze) Object.assign($("gaze").style, { left: `${100 * views.gaze[0]}%`, top: `${100 * views.gaze[1]}%` });
  write(document.querySelector(".learnt"), views.synthetic_model ? " (synthetic model)" : "");
}

function figures(here) {
  const rate = (name, digits) => (here ? `${here.rates[name].toFixed(digits)} Hz` : "–");
  const valid = here?.rates.gaze ? `${Math.round((100 * here.rates["valid gaze"]) / here.rates.gaze)}%` : "–";
  return [
    ["Frames", rate("frames", 1)], ["Head", rate("head", 0)], ["Gaze", rate("gaze", 0)], ["Valid gaze", valid],
    ["Lost", String(here?.lost ?? 0), here?.lost > 0],
    ["Latency", here?.latency_ms ? `${here.latency_ms.toFixed(1)} ms` : "–"],
    ["Disk free", state.recording ? `${state.free_gb?.toFixed(1) ?? "?"} GB` : "NOT RECORDING", !(state.free_gb > 10)],
  ];
}

function showState() {
  Object.setPrototypeOf(state.seats, null);  // a seat may be called "constructor"
  const names = Object.keys(state.seats), busy = names.find((name) => state.seats[name].sources.length);
  if (!chosen && busy && !state.seats[seat]?.sources.length && !state.seats[seat]?.session) watch(busy);
  fill($("seat"), [...new Set([...names, seat])], (name) => make("option", { value: name }, name));
  if ($("seat").value !== seat) $("seat").value = seat;
  const here = state.seats[seat], trial = here?.trial;
  write($("sources"), here?.sources.join(" + ") || "No simulator is connected");
  $("synthetic").hidden = !here?.synthetic;
  $("overlay").hidden = !trial?.overlay;
  const doing = trial ? `${trial.participant}, ${trial.kind === "calibration" ? "calibration check" : `${trial.kind} ${trial.scenario}`}` : "Between trials";
  write($("caption"), `${doing}. The ring is ${here?.synthetic ? "synthetic" : "the tracked"} gaze.`);
  for (const note of document.querySelectorAll(".no-model")) write(note, state.predicting ? "No prediction yet" : "Needs serve --model");
  fill($("figures"), figures(here), ([name, value, bad]) =>
    make("div", { className: bad ? "bad" : "" }, make("dt", {}, name), make("dd", {}, value)));
  drawMap($("map"), site, here?.things ?? [], here?.eyes);
  showStudy(state, here?.session);
  showAlarms();
}

// Every seat's alarms sound, whichever is shown. Silence lasts until an alarm has gone and come again.
function showAlarms() {
  const seats = Object.entries(state?.seats ?? {}), now = performance.now(), lost = now - heardAt > SILENCE_MS;
  const named = seats.flatMap(([name, each]) => each.alarms.map((text) => (seats.length > 1 ? `${name}: ${text}` : text)));
  alarms = lost ? ["The bridge does not answer."] : [...(state?.alarms ?? []), ...named];
  silenced = new Set(alarms.filter((text) => silenced.has(text)));
  const loud = alarms.length > silenced.size && (!lost || seats.some(([, each]) => each.armed));
  fill($("alarms"), alarms, (text) => make("li", {}, text));
  $("alarm").hidden = !alarms.length;
  $("silence").hidden = !loud;
  $("mute").hidden = audible();
  document.title = alarms.length ? `ALARM: ${alarms[0]}` : "salbridge console";
  sound(loud || now - testedAt < TEST_MS);
}

$("seat").onchange = () => {
  chosen = true;
  watch($("seat").value);
};
$("silence").onclick = () => (silenced = new Set(alarms));
$("test").onclick = () => (testedAt = performance.now());
connectControls(ask);
setInterval(showAlarms, 200);
connect();
