// A presenter's clicker sends Page Up and Page Down.
const KEYS = { ArrowLeft: -1, ArrowRight: 1, PageUp: -1, PageDown: 1 };
// A closed select box keeps the focus after a choice, and has no use for these keys.
const TYPING = `textarea, [role=listbox], [role=combobox][aria-expanded=true],
  input:not([role=combobox], [type=range], [type=radio], [type=checkbox])`;
const MILLISECONDS_A_STEP = 1200;
const ICONS = {
  Play: "M8 5v14l11-7z",
  Pause: "M6 5h4v14H6zm8 0h4v14h-4z",
  Previous: "M14 6l1.4 1.4L10.8 12l4.6 4.6L14 18l-6-6z",
  Next: "M10 6L8.6 7.4 13.2 12l-4.6 4.6L10 18l6-6z",
};

const shown = () => Math.min(Math.max(shared.step, 1), shared.steps);

function move(step) {
  pause();
  goTo(step);
}

function play() {
  if (shared.playing) return pause();
  shared.playing = setInterval(() => (shown() + 1 < shared.steps ? goTo : move)(shown() + 1), MILLISECONDS_A_STEP);
  goTo(shown() < shared.steps ? shown() : 1);
}

function press(event) {
  if (!(event.key in KEYS) || event.altKey || event.metaKey || event.target.closest?.(TYPING)) return;
  event.preventDefault();
  event.stopPropagation();
  move(shown() + KEYS[event.key]);
}

function name(button, icon, title = icon) {
  button.ariaLabel = button.title = title;
  button.querySelector("path").setAttribute("d", ICONS[icon]);
}

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".root");
  const button = '<button><svg viewBox="0 0 24 24"><path/></svg></button>';
  root.innerHTML ||= `${button.repeat(3)}<label><output></output><input type="range" min="1" aria-label="Step"></label>`;
  const [playing, back, next, slider, count] = ["button", "input", "output"].flatMap((tag) => [...root.querySelectorAll(tag)]);
  name(back, "Previous", "Previous step (←)");
  name(next, "Next", "Next step (→)");
  playing.hidden = !data.plays;
  playing.onclick = play;
  back.onclick = () => move(shown() - 1);
  next.onclick = () => move(shown() + 1);
  slider.oninput = () => move(Number(slider.value));
  slider.max = data.steps;

  Object.assign(shared, { steps: data.steps, live: data.live, stepper: root });
  adopt(data);
  removeEventListener("keydown", shared.press, true);
  addEventListener("keydown", (shared.press = press), true);
  const forget = watch(root, () => {
    name(playing, shared.playing ? "Pause" : "Play");
    slider.value = shown();
    count.value = `step ${shown()} of ${data.steps}`;
  });
  if (data.live && shared.step !== shared.told) shared.tell?.();
  return () => {
    forget();
    if (shared.stepper !== root) return; // the next page's is already there
    removeEventListener("keydown", press, true);
    Object.assign(shared, { steps: 0, live: false });
    pause();
  };
}
