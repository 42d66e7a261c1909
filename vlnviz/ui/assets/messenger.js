// Keeps the address bar and the server up with the browser. It is mounted twice, as ui/browser.py explains.

function withStep(address, step) {
  const url = new URL(address, location);
  if (step > 1 && url.search) url.searchParams.set("step", step);
  else url.searchParams.delete("step");
  return url.href;
}

function showStep() {
  // Safari refuses more than 100 changes in 30 seconds, which a held key would make.
  clearTimeout(shared.soon);
  const wait = (shared.shownAt ?? 0) + 350 - performance.now();
  if (wait > 0) shared.soon = setTimeout(writeStep, wait);
  else writeStep();
}

function writeStep() {
  clearTimeout(shared.soon);
  const address = withStep(location, shared.step);
  if (address === location.href) return;
  history.replaceState({}, "", address);
  shared.shownAt = performance.now();
}

function install() {
  // Back undoes one thing that the user did, however often the address changed for it. A step is no such thing.
  const push = history.pushState.bind(history);
  let acted = false;
  for (const kind of ["pointerdown", "keydown"]) addEventListener(kind, () => (acted = true), true);
  history.pushState = (state, title, address) => {
    const isEntry = acted && location.search && withStep(address, 1) !== withStep(location, 1);
    if (isEntry) acted = false;
    (isEntry ? push : history.replaceState.bind(history))(state, title, withStep(address, shared.step));
  };
  addEventListener("popstate", () => {
    shared.step = shared.told = Number(new URLSearchParams(location.search).get("step")) || 1;
    pause();
  });
  // Whatever else the user does may need the step, so it is sent just ahead.
  const catchUp = (event) => {
    if (event.defaultPrevented || event.target.closest?.(".st-key-stepper") || shared.step === shared.told) return;
    writeStep();
    shared.whisper();
  };
  addEventListener("pointerdown", catchUp, true);
  document.addEventListener("keydown", catchUp, true);
  watch("address", showStep);
}

export default function ({ data, setStateValue }) {
  adopt(data);
  if (shared.session !== data.session) Object.assign(shared, { session: data.session, clicks: [] });
  shared.clicks = shared.clicks.filter(([count]) => count > data.answered);
  // The whole list goes each time, so no click is lost when Streamlit merges or drops a rerun.
  shared[data.quiet ? "whisper" : "tell"] = () => {
    const { session, stamp, step, clicks } = shared;
    shared.told = step;
    setStateValue("said", { count: ++shared.count, session, stamp, step, clicks });
  };
  if (data.quiet && !shared.watchers.has("address")) install();
}
