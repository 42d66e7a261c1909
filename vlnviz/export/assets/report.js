// Adds what a report can do without: examples that play by themselves.
for (const button of document.querySelectorAll(".steps button")) {
  const steps = [...button.parentElement.querySelectorAll("input")];
  let timer = null;
  const pause = () => {
    timer = clearInterval(timer);
    button.textContent = "Play";
  };
  const advance = () => {
    const next = steps[steps.findIndex((step) => step.checked) + 1];
    // At the end it goes back to the step that matters.
    (next ?? steps.find((step) => step.defaultChecked)).checked = true;
    if (!next) pause();
  };
  button.onclick = () => {
    if (timer) return pause();
    steps[0].checked = true;
    timer = setInterval(advance, 1200);
    button.textContent = "Pause";
  };
  button.parentElement.onchange = pause;
  button.hidden = false;
}

// In a notebook's frame, a link within the page would load the notebook itself.
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.onclick = (event) => {
    if (location.href !== "about:srcdoc") return;
    event.preventDefault();
    document.getElementById(link.getAttribute("href").slice(1)).scrollIntoView();
  };
}
