// The slides lie outside Streamlit's tree, so neither a rerun nor a lost server can end or reopen them.
export default function ({ data }) {
  if (window.vlnvizShow?.id === data.id) return;
  window.vlnvizShow?.leave();
  const host = document.body.appendChild(document.createElement("div"));
  const root = host.attachShadow({ mode: "open" });
  root.innerHTML = data.markup;
  const leave = () => {
    stop();
    host.remove();
    removeEventListener("popstate", leave);
  };
  const stop = play(root.querySelector(".player"), leave);
  addEventListener("popstate", leave);
  window.vlnvizShow = { id: data.id, leave };
}
