const STEPS = { ArrowLeft: -1, ArrowRight: 1, PageUp: -1, PageDown: 1 };
const USES_KEYS = "input, textarea, [role=slider], [role=listbox], [role=tab], [role=radio], canvas";

export default function ({ setTriggerValue }) {
  const listen = (event) => {
    if (!(event.key in STEPS) || event.altKey || event.metaKey || event.target.closest(USES_KEYS)) return;
    event.preventDefault();
    setTriggerValue("pressed", STEPS[event.key]);
  };
  // Mounting again must replace the listener, not add a second one.
  document.removeEventListener("keydown", document.vlnvizKeys);
  document.addEventListener("keydown", (document.vlnvizKeys = listen));
  return () => document.removeEventListener("keydown", listen);
}
