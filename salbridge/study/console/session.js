// The study's side of the page: starting, steering, resuming and withdrawing.

import { $, fill, make, write } from "./elements.js";

const STATES = { open: "unfinished", sick: "motion sickness", finished: "finished" };
let ask, scrolledTo;

export function connectControls(send) {
  ask = send;
  $("start").onsubmit = (event) => {
    event.preventDefault();
    ask("start", { participant: $("participant").value, consent: $("consent").checked });
  };
  for (const button of $("controls").children) button.onclick = () => ask(button.dataset.do);
  $("confirmation").oninput = () => {
    $("delete").disabled = $("confirmation").value.normalize().trim() !== $("leaver").textContent;
  };
  $("withdraw").onsubmit = (event) => {
    event.preventDefault();
    ask("withdraw", { participant: $("leaver").textContent, confirmation: $("confirmation").value });
  };
  $("dismiss").onclick = () => $("withdrawal").close();
}

export function showAnswer({ done, lines, error }) {
  if (done === "start") $("start").reset();
  if (done === "withdraw") $("confirming").hidden = $("delete").hidden = true;
  if ($("withdrawal").open) return write($("findings"), error ?? lines.join("\n"));
  $("error").hidden = !error;
  write($("error"), error ?? "");
}

function offerWithdrawal(participant) {
  write($("leaver"), participant);
  write($("findings"), "Looking for their recordings…");
  $("withdraw").reset();
  $("confirming").hidden = $("delete").hidden = false;
  $("delete").disabled = true;
  $("withdrawal").showModal();
  ask("find", { participant });
}

function earlierRow(session) {
  return make("tr", {},
    make("td", {}, make("bdi", {}, session.participant), make("small", {}, `${session.day}, ${STATES[session.state]}`)),
    make("td", { className: "tight" },
      make("button", { onclick: () => ask("resume", { session: session.id }) }, session.state === "open" ? "Resume" : "Open"),
      make("button", { onclick: () => offerWithdrawal(session.participant) }, "Withdraw…")));
}

function stepRow(step) {
  const button = (action, label) => make("button", { onclick: () => ask(action, { index: step.index }) }, label);
  const row = make("tr", {},
    make("td", {}, make("bdi", {}, step.name), step.result && make("small", {}, step.result)),
    make("td", { dir: "auto" }, step.block && make("small", {}, step.block)),
    make("td", { className: "tight status" }, step.status),
    make("td", { className: "tight" },
      step.status !== "to do" && button("repeat", "Repeat"),
      ["to do", "now"].includes(step.status) && button("skip", "Skip")));
  row.dataset.status = step.status;
  return row;
}

export function showStudy(state, session) {
  $("lobby").hidden = Boolean(session);
  $("session").hidden = !session;
  if (!session) {
    write($("plan"), state.plan.name);
    write($("consent-text"), state.plan.consent);
    $("earlier-title").hidden = !state.sessions.length;
    return fill($("earlier"), state.sessions, earlierRow);
  }
  write($("who"), session.participant);
  write($("count"), session.count);
  write($("doing"), session.doing);
  write($("check"), session.check ? `Last check: ${session.check}` : "No calibration check yet");
  const { paused, loading } = session;
  const shown = {
    resume: paused && !loading && session.state !== "finished", ignore_check: session.check_failed, close: paused && !loading,
    pause: !paused, pause_after: !paused, proceed: !paused, sickness: true,
  };
  for (const button of $("controls").children) {
    button.hidden = !shown[button.dataset.do];
    button.disabled = button.dataset.do === "proceed" && !session.reading;
    if (button.dataset.do === "pause_after") button.setAttribute("aria-pressed", session.pausing);
  }
  fill($("steps"), session.steps, stepRow);
  const now = $("steps").querySelector('[data-status="now"]');
  if (now && now.key !== scrolledTo && !$("list").matches(":hover")) {
    scrolledTo = now.key;
    $("list").scrollTop = now.offsetTop - $("list").clientHeight / 2;
  }
}
