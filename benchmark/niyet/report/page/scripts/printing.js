// On paper nothing scrolls or opens, so the page is drawn again: whole, light, and as wide as A4.

let printing = false;
let scrolledTo = 0;

addEventListener("beforeprint", () => {
  if (!printing) scrolledTo = scrollY;
  printing = true;
  drawPage();
  [...waiting.keys()].forEach(draw);
  for (const box of app.querySelectorAll(".scroll")) box.firstChild.style.zoom = Math.min(1, (0.98 * box.clientWidth) / box.firstChild.offsetWidth);
});

addEventListener("afterprint", () => {
  printing = false;
  drawPage();
  scrollTo(0, scrolledTo);
});
