// Steps through a player's slides. Returns a function that stops listening.
function play(player, onLeave) {
  const stops = [...player.querySelectorAll("article")];
  let stop = 0, slide = 0, autoplay = null, rest = null;
  const last = (at) => stops[at].children.length - 1;
  const show = (toStop, toSlide) => {
    if (!stops[toStop]) return;
    [stop, slide] = [toStop, toSlide ?? Number(stops[toStop].dataset.first)];
    for (const it of player.querySelectorAll("section")) it.hidden = it !== stops[stop].children[slide];
    player.querySelector("output").textContent = stops.length > 1 ? `stop ${stop + 1} of ${stops.length}` : "";
  };
  const next = () => (slide < last(stop) ? show(stop, slide + 1) : show(stop + 1));
  const previous = () => (slide ? show(stop, slide - 1) : stop && show(stop - 1, last(stop - 1)));
  const round = () => (stop === stops.length - 1 && slide === last(stop) ? show(0, 0) : next());
  const pause = () => (autoplay = clearInterval(autoplay));
  const pausing = (move) => () => { pause(); move(); };
  const forward = pausing(next), back = pausing(previous);
  const actions = {
    ArrowRight: forward, ArrowDown: forward, PageDown: forward, " ": forward,
    ArrowLeft: back, ArrowUp: back, PageUp: back,
    Home: pausing(() => show(0, 0)), End: pausing(() => show(stops.length - 1, last(stops.length - 1))),
    n: pausing(() => show(stop + 1)), b: pausing(() => show(stop - 1)),
    ...Object.fromEntries(stops.slice(0, 9).map((_, at) => [at + 1, pausing(() => show(at))])),
    p: () => (autoplay ? pause() : (autoplay = setInterval(round, 2000))),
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
  addEventListener("keydown", onKey, true);
  player.onmousemove();
  show(0);
  return () => { pause(); removeEventListener("keydown", onKey, true); };
}
