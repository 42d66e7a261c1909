window.vlnvizOnce ??= (event) => {
  if (event.detail > 1 && event.target.closest('[class*="st-key-once_"] button')) event.stopPropagation();
};
document.addEventListener("click", window.vlnvizOnce, true);
