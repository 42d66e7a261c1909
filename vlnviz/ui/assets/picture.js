export default function ({ data, parentElement }) {
  const figure = animate(parentElement.querySelector(".root"), data.key);
  figure.className = "figure";
  figure.style.maxHeight = data.tallest;
  const followed = paint(figure, data.markup) && figure.querySelector("[data-follow]");
  if (followed) figure.scrollTop = scrollFor(figure, [followed]);
}
