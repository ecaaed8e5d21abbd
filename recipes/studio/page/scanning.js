// For a single switch that types Space or Enter: the focus moves on by itself.

export const PACES = { Off: 0, Slow: 4, Medium: 2, Quick: 1 }; // seconds on each control
export const scanning = { seconds: 0, timer: 0 };

/** @param {number} seconds */
export function setPace(seconds) {
  clearInterval(scanning.timer);
  Object.assign(scanning, { seconds, timer: seconds && setInterval(moveOn, 1000 * seconds) });
  localStorage.setItem("scanning", String(seconds));
  document.body.classList.toggle("scanning", seconds > 0);
}

function moveOn() {
  const controls = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("a, button, input")]);
  controls[(controls.indexOf(/** @type {HTMLElement} */ (document.activeElement)) + 1) % controls.length]?.focus();
}

addEventListener("keydown", (event) => {
  const { target, key } = event;
  // Enter with nothing chosen begins it, so that the switch alone is enough.
  if (!scanning.seconds && key === "Enter" && target === document.body) setPace(PACES.Medium);
  else if (scanning.seconds) {
    setPace(scanning.seconds); // typing or pressing holds the focus where it is
    if (key === " " && target instanceof HTMLAnchorElement) {
      event.preventDefault();
      target.click();
    }
  }
});

setPace(Number(localStorage.getItem("scanning")));
