// The slider over the events of the solve.

const PLAYING_SECONDS = 20;
const SLOWEST_EVENTS_A_SECOND = 6;
let player = null;

const setTime = (time) => adjust({ time: Math.max(0, Math.min(eventCount, time)) });

function renderMoment() {
  const slider = byId("time");
  slider.value = state.time;
  const count = `${formatCount(state.time)} / ${formatCount(eventCount)}`;
  const event = state.time - 1;
  let told = h("span", null, state.time < eventCount ? "Before the solve" : "The fixpoint");
  if (event >= 0 && state.time < eventCount) {
    const node = events.node[event];
    const verb = ["starts at", "falls to", "rises to", "reopens at", "settles at"][events.kind[event]];
    told = h("button.link", { id: "told", click: () => select(node) },
      h("b", null, attributeOf(node).name), ` ${verb} `, h("bdi", null, valueText(events.value[event])),
      " for ", h("bdi", null, placeName(node)));
  }
  slider.setAttribute("aria-valuetext", `${count}: ${told.textContent}`);
  fill(byId("moment"), h("span.count", null, count), told);
  document.body.classList.toggle("replaying", state.time < eventCount);
  paintFacts();
}

// Go to the nearest event, before or after, of a fact that the view or the reasons show.
function stepToChange(direction) {
  const buttons = document.querySelectorAll("#view [data-node], #reasons [data-node]");
  const times = [...buttons].flatMap((each) => eventsOf(Number(each.dataset.node))).map((event) => event + 1);
  const ahead = times.filter((time) => (time - state.time) * direction > 0);
  const [nearer, end] = direction > 0 ? [Math.min, eventCount] : [Math.max, 0];
  setTime(ahead.reduce((a, b) => nearer(a, b), end));
}

function pause() {
  cancelAnimationFrame(player);
  player = null;
  byId("play").textContent = "Replay";
}

function togglePlaying() {
  if (player !== null) return pause();
  const from = state.time < eventCount ? state.time : 0;
  const rate = Math.max(SLOWEST_EVENTS_A_SECOND, eventCount / PLAYING_SECONDS) / 1000;
  const started = performance.now();
  const frame = () => {
    const time = from + Math.floor((performance.now() - started) * rate);
    if (time !== state.time) setTime(time);
    if (time < eventCount) player = requestAnimationFrame(frame);
    else pause();
  };
  byId("play").textContent = "Pause";
  frame();
}

// The most facts that were unsettled in each stretch of the solve. Cycles show as peaks.
function drawUnsettled() {
  const peaks = new Array(Math.min(500, eventCount)).fill(0);
  let open = 0;
  events.kind.forEach((kind, event) => {
    open += (EVENT_KINDS[kind] === "created") - (EVENT_KINDS[kind] === "settled");
    const at = Math.floor((event * peaks.length) / eventCount);
    peaks[at] = Math.max(peaks[at], open);
  });
  const highest = Math.max(1, ...peaks);
  const points = peaks.map((peak, at) => `${(1000 * (at + 1)) / peaks.length},${100 - (100 * peak) / highest}`);
  fill(byId("unsettled"), svg("polygon", { points: `0,100 ${points.join(" ")} 1000,100` }));
}

function startReplay() {
  const slider = byId("time");
  const moves = {
    "change-back": () => stepToChange(-1),
    back: () => setTime(state.time - 1),
    forward: () => setTime(state.time + 1),
    "change-forward": () => stepToChange(1),
  };
  for (const [id, move] of Object.entries(moves)) {
    byId(id).addEventListener("click", () => (pause(), move()));
  }
  byId("play").addEventListener("click", togglePlaying);
  slider.max = eventCount;
  slider.addEventListener("input", () => (pause(), setTime(slider.valueAsNumber)));
  drawUnsettled();
  // While it plays, controls move and are made anew, and a click would end on another than it began on.
  document.addEventListener("pointerdown", ({ target }) => target !== byId("play") && pause(), true);
  byId("replay").hidden = !eventCount;
}
