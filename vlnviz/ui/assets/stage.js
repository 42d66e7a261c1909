// Shows the present step from a cache of frames. A chunk that has no layout only brings more steps.

function load({ cache, pieces, frames }) {
  if (cache < shared.frameCache?.id) return;
  if (cache !== shared.frameCache?.id) shared.frameCache = { id: cache, frames: {} };
  for (const [index, frame] of Object.entries(frames)) {
    shared.frameCache.frames[index] ??= (key) => frame[key]?.map((piece) => pieces[piece]).join("") ?? "";
  }
}

/** Linked figures share one scroll if that shows what each follows. Otherwise each shows its own. */
function follow(figures) {
  const marks = figures.map((figure) => figure.querySelector("[data-follow], .present"));
  figures.forEach((figure, at) => {
    if (marks[at]) figure.scrollTop = scrollFor(figure, [marks[at]]);
  });
  const lead = figures.find((figure, at) => marks[at]);
  if (lead && figures.length > 1) {
    const own = figures.map((figure) => figure.scrollTop);
    figures.forEach((figure) => (figure.scrollTop = lead.scrollTop));
    const joint = scrollFor(lead, marks.filter(Boolean));
    figures.forEach((figure) => (figure.scrollTop = joint));
    const hidden = figures.some((figure, at) => marks[at] && scrollFor(figure, [marks[at]]) !== figure.scrollTop);
    if (hidden) figures.forEach((figure, at) => (figure.scrollTop = own[at]));
  }
  figures.forEach((figure) => (figure.placed = figure.scrollTop));
}

function scrollTogether(figures) {
  for (const figure of figures) {
    figure.onscroll = () => {
      if (figure.scrollTop === figure.placed) return; // not the user's doing
      for (const each of figures) {
        each.scrollTop = figure.scrollTop;
        each.placed = each.scrollTop;
      }
    };
  }
}

export default function ({ data, parentElement }) {
  const sent = JSON.parse(new TextDecoder().decode(data));
  load(sent);
  if (!sent.layout) return announce();
  const root = parentElement.querySelector(".root");
  const body = animate(root, "stage");
  paint(body, sent.layout);
  const figures = [...body.querySelectorAll(".figure")];
  const groups = Object.values(Object.groupBy(figures, ({ dataset }) => dataset.linked || dataset.key));
  groups.forEach(scrollTogether);
  const followAll = () => groups.filter((group) => group[0].style.maxHeight).forEach(follow);
  // Text wraps anew when the sidebar arrives or the window changes.
  let width = body.clientWidth;
  body.resizes?.disconnect();
  body.resizes = new ResizeObserver(() => {
    if (width !== body.clientWidth) followAll();
    width = body.clientWidth;
  });
  body.resizes.observe(body);
  shared.watchers.delete(root);
  adopt(sent);
  return watch(root, () => {
    const index = Math.min(Math.max(shared.step, 1), sent.steps) - 1;
    const frame = shared.frameCache.id === sent.cache && shared.frameCache.frames[index];
    body.classList.toggle("awaited", !frame);
    if (!frame || body.showing === `${sent.cache} ${index}`) return;
    body.showing = `${sent.cache} ${index}`;
    body.step = index + 1;
    for (const figure of figures) paint(figure, sent.fixed[figure.dataset.key] ?? frame(figure.dataset.key));
    body.querySelectorAll(".present").forEach((row) => row.classList.remove("present"));
    body.querySelectorAll(`[data-click="step:${index}"][fill=transparent]`).forEach((row) => row.classList.add("present"));
    followAll();
  });
}
