// Drawing what the state says, and the keyboard.

// A view fills the pane, and may return a function that brings the current place into sight.
const BUILDERS = {
  code: codeView, graph: graphView, changes: changesView, kernels: kernelsView, calls: callsView, findings: findingsView,
};
const drawn = new Map(); // for each part of the page, the state that it shows
const follow = { view: null, source: null };

function isOutdated(part, ...shown) {
  const key = shown.join(" ");
  return drawn.get(part) !== key && Boolean(drawn.set(part, key));
}

function render({ afresh = false } = {}) {
  const focusedPane = document.activeElement.closest(".pane");
  if (afresh) ["view", "reasons", "place"].forEach((part) => drawn.delete(part));
  document.body.dataset.view = state.view;
  document.body.classList.toggle("explaining", isExplaining());
  byId("everything").setAttribute("aria-pressed", Boolean(state.all));
  if (isOutdated("finder", state.all, state.search)) renderSearch();
  if (isOutdated("source", state.fn)) follow.source = sourceView(byId("source"));
  if (isOutdated("view", sceneOf(state), state.all, state.depth)) {
    follow.view = BUILDERS[state.view](byId("view"));
    byId("view").scrollTo(0, 0);
  }
  if (isOutdated("reasons", subjectOf(state), state.part, state.all)) renderReasons();
  if (isOutdated("time", state.time)) renderMoment();
  if (isOutdated("place", drawn.get("view"), drawn.get("reasons"), state.fn, state.line, state.centre, state.step)) {
    markOnly(byId("views"), "aria-current", byId("views").querySelector(`[data-view=${state.view}]`));
    markCurrentFunction();
    markCurrentStep();
    markSelected();
    follow.view?.();
    markSelected(); // of the rows that have just been made
    follow.source();
  }
  // The control that was used may be gone, and the keyboard should not have to start over.
  if (focusedPane && document.activeElement === document.body) enter(focusedPane);
}

function enter(pane) {
  const controls = controlsOf(pane);
  const top = pane.getBoundingClientRect().top;
  const target =
    controls.find((each) => each.matches("[aria-current]")) ??
    controls.find((each) => each.matches(".step")) ??
    controls.find((each) => each.matches(".selected")) ??
    controls.find((each) => each.getBoundingClientRect().top >= top);
  (target ?? pane).focus();
}

function toggleTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
}

const press = (id) => () => byId(id).click();
const openView = (view) => () => {
  go({ view });
  enter(byId("view"));
};
const SHORTCUTS = {
  ...Object.fromEntries(VIEWS.map((view, index) => [index + 1, openView(view)])),
  "/": () => (byId("search").focus(), byId("search").select()),
  f: () => enter(byId("found")),
  v: () => enter(byId("view")),
  s: () => enter(byId("source")),
  w: () => enter(byId("reasons")),
  r: () => byId("time").focus(),
  j: () => walkReasons(1),
  k: () => walkReasons(-1),
  p: press("play"),
  ",": press("back"),
  ".": press("forward"),
  "<": press("change-back"),
  ">": press("change-forward"),
  a: press("everything"),
  t: press("theme"),
  "?": press("help"),
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// Says whether the key was taken.
function handleKey({ key, target }) {
  if (target === byId("search")) {
    const first = byId("found").querySelector("button");
    if (key === "Escape" && !target.value) enter(byId("view"));
    if (key !== "Enter" && key !== "ArrowDown") return false;
    first?.focus();
    if (key === "Enter") first?.click();
    return true;
  }
  if (Object.hasOwn(SHORTCUTS, key)) {
    SHORTCUTS[key]();
    return true;
  }
  const pane = target.closest("button")?.closest(".pane");
  return Boolean(pane) && Object.hasOwn(ARROWS, key) && moveFocus(pane, ...ARROWS[key]);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || byId("keys").open) return;
  if (handleKey(event)) event.preventDefault();
});
window.addEventListener("popstate", () => {
  const { open } = state;
  pause();
  readAddress();
  render({ afresh: open !== state.open });
});
for (const button of byId("views").children) {
  button.addEventListener("click", () => go({ view: button.dataset.view }));
}
byId("views").querySelector("[data-view=kernels]").hidden = !data.kernels.rows.length;
byId("search").addEventListener("input", ({ target }) => adjust({ search: target.value }));
byId("everything").addEventListener("click", () => go({ all: 1 - state.all }));
byId("theme").addEventListener("click", toggleTheme);
byId("help").addEventListener("click", () => byId("keys").showModal());
byId("close-keys").addEventListener("click", () => byId("keys").close());

const cutShort = "The solve was cut short. What is shown is sound, but more may hold.";
const notices = data.complete ? data.warnings : [cutShort, ...data.warnings];
fill(byId("notice"), notices.map((text) => h("p", null, text)));
readAddress();
startReplay();
render();
document.body.removeAttribute("aria-busy");
