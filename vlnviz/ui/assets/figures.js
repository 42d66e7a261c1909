// Put before picture.js and stage.js: what a figure does on the page.

function paint(figure, markup) {
  if (figure.shown === markup) return false;
  const focused = figure.getRootNode().activeElement?.dataset.click;
  // The markup is serialised from an element tree, in which users' text is only ever text.
  figure.innerHTML = figure.shown = markup;
  if (focused) figure.querySelector(`[data-click="${CSS.escape(focused)}"]`)?.focus?.({ preventScroll: true });
  figure.getRootNode().querySelector(".tip").hidden = true;
  return true;
}

/** The scroll that brings `marks` into the middle of `figure`, or none if they are in view. */
function scrollFor(figure, marks) {
  const frame = figure.getBoundingClientRect();
  const boxes = marks.map((mark) => mark.getBoundingClientRect());
  const top = Math.min(...boxes.map((box) => box.top)) - frame.top;
  const bottom = Math.max(...boxes.map((box) => box.bottom)) - frame.top;
  return figure.scrollTop + (top < 0 || bottom > frame.height ? (top + bottom - frame.height) / 2 : 0);
}

function animate(root, key) {
  root.innerHTML ||= '<div></div><div class="tip" hidden></div>';
  const [body, tip] = root.children;
  body.onclick = (event) => {
    let click = event.target.closest("[data-click]")?.dataset.click;
    if (!click) return;
    if (click.startsWith("force:")) {
      // A double click's second half would land on a move of the next step.
      if (event.detail > 1 || body.classList.contains("awaited")) return;
      pause();
      click += `:${body.step}`;
    }
    if (shared.steps && click.startsWith("step:")) return pause(), goTo(Number(click.slice(5)) + 1);
    shared.clicks = [...shared.clicks, [++shared.count, key, click]];
    shared.tell?.();
  };
  body.onkeydown = (event) => {
    if (!["Enter", " "].includes(event.key) || !event.target.dataset.click) return;
    event.preventDefault();
    body.onclick(event);
  };
  body.onmouseleave = () => (tip.hidden = true);
  body.onmousemove = (event) => {
    tip.textContent = event.target.closest("[data-tip]")?.dataset.tip ?? "";
    tip.hidden = !tip.textContent;
    tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8)}px`;
    tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 8)}px`;
  };
  return body;
}
