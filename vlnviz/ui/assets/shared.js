// Put before each component's script. The step lives here, in the browser; messenger.js tells the server.
const shared = (window.vlnviz ??= { step: 1, stamp: 0, steps: 0, watchers: new Map(), clicks: [], count: 0 });

/** Calls `react` now and at every change of step. Gives the function that ends this. */
function watch(owner, react) {
  shared.watchers.set(owner, react);
  react();
  return () => shared.watchers.delete(owner);
}

function announce() {
  shared.watchers.forEach((react) => react());
}

/** Takes the server's step only if the server has set it anew, as it does for another episode. */
function adopt({ step, stamp }) {
  if (stamp <= shared.stamp) return;
  Object.assign(shared, { step, stamp, told: step });
  pause();
}

function pause() {
  shared.playing = clearInterval(shared.playing);
  announce();
}

function goTo(step) {
  shared.step = Math.min(Math.max(step, 1), shared.steps);
  announce();
  if (shared.live && shared.step !== shared.told) shared.tell?.();
}
