// Steps through a player's slides. Returns a function that stops listening.
function play(player, onLeave) {
  const slides = [...player.querySelectorAll("section")];
  let current = 0, autoplay = null, rest = null;
  const show = (index) => {
    current = Math.max(0, Math.min(index, slides.length - 1));
    slides.forEach((slide, at) => (slide.hidden = at !== current));
    player.querySelector("output").textContent = slides[current].dataset.place;
  };
  const pause = () => (autoplay = clearInterval(autoplay));
  const goTo = (where) => () => { pause(); show(where()); };
  const forward = goTo(() => current + 1), back = goTo(() => current - 1);
  const actions = {
    ArrowRight: forward, ArrowDown: forward, PageDown: forward, " ": forward,
    ArrowLeft: back, ArrowUp: back, PageUp: back,
    Home: goTo(() => 0), End: goTo(() => slides.length),
    p: () => (autoplay ? pause() : (autoplay = setInterval(() => show((current + 1) % slides.length), 2000))),
    d: () => player.classList.toggle("dark"),
    f: () => (document.fullscreenElement ? document.exitFullscreen() : player.requestFullscreen()),
    Escape: onLeave,
  };
  const onKey = (event) => {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  };
  player.onclick = (event) => actions[event.target.dataset.key]?.();
  player.onmousemove = () => {
    player.classList.remove("resting");
    clearTimeout(rest);
    rest = setTimeout(() => player.classList.add("resting"), 2500);
  };
  player.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  document.activeElement?.blur();
  document.addEventListener("keydown", onKey, true);
  player.onmousemove();
  show(0);
  return () => { pause(); document.removeEventListener("keydown", onKey, true); };
}
