export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector("div.root");
  root.stop?.();
  root.innerHTML = data;
  root.stop = play(root.firstChild, () => setTriggerValue("left", true));
  return root.stop;
}
