export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector("div");
  if (!root.querySelector(".figure")) {
    root.insertAdjacentHTML("afterbegin", '<div class="figure"></div><div class="tip" hidden></div>');
  }
  const [figure, tip] = root.children;
  if (root.shown !== data.markup) {
    // The markup is serialised from an element tree, in which users' text is only ever text.
    figure.innerHTML = root.shown = data.markup;
    tip.hidden = true;
  }
  figure.style.maxHeight = data.tallest;
  figure.onclick = (event) => {
    const click = event.target.closest("[data-click]")?.dataset.click;
    if (click) setTriggerValue("clicked", click);
  };
  figure.onmouseleave = () => (tip.hidden = true);
  figure.onmousemove = (event) => {
    tip.textContent = event.target.closest("[data-tip]")?.dataset.tip ?? "";
    tip.hidden = !tip.textContent;
    tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8)}px`;
    tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 8)}px`;
  };
}
