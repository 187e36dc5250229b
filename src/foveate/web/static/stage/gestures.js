// Pointer, wheel and keyboard on the stage: zooming, panning, the divider, and the brush.

import { byId } from "../dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Gives a function that zooms as a key asks, and tells whether it does ask. */
export function steer(viewer, brush) {
  const { stage, camera } = viewer;
  const moving = (change) => (event) => {
    change(event);
    viewer.moved();
  };
  const zooms = {
    "+": () => camera.step(1),
    "=": () => camera.step(1),
    "-": () => camera.step(-1),
    0: () => camera.zoomTo(0),
    1: () => camera.zoomTo(1),
  };
  const zoomBy = (key) => {
    if (!Object.hasOwn(zooms, key)) return false;
    moving(zooms[key])();
    return true;
  };
  for (const button of document.querySelectorAll("[data-zoom]")) {
    button.onclick = () => zoomBy(button.dataset.zoom);
  }

  const pointers = new Map();
  stage.onpointerdown = moving((event) => {
    if (event.target.tagName !== "CANVAS" || event.button === 2) return;
    event.target.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, viewer.placeOf(event));
    if (pointers.size > 1) brush.abandon();
    else if (brush.isChosen && event.button === 0) brush.press(viewer.placeOf(event));
  });
  stage.onpointermove = (event) => {
    const [from, to] = [pointers.get(event.pointerId), viewer.placeOf(event)];
    brush.move(event.target.tagName === "CANVAS" ? to : null);
    if (!from || (brush.isChosen && pointers.size === 1 && event.buttons === 1)) return;
    pointers.set(event.pointerId, to);
    const other = [...pointers.values()].find((place) => place !== to);
    if (other) {
      const gap = ([x, y]) => Math.max(Math.hypot(x - other[0], y - other[1]), 1);
      camera.zoomTo((camera.zoom * gap(to)) / gap(from), ...other);
    } else camera.pan(to[0] - from[0], to[1] - from[1]);
    viewer.moved();
  };
  stage.onpointerup = stage.onpointercancel = (event) => {
    pointers.delete(event.pointerId);
    if (event.type === "pointerup") brush.lift();
    else brush.abandon();
  };
  stage.onpointerleave = () => brush.move(null);
  stage.ondblclick = moving((event) => {
    if (event.target.tagName !== "CANVAS" || brush.isChosen) return;
    camera.zoomTo(camera.chosen ? 0 : camera.zoom < 1 ? 1 : 4, ...viewer.placeOf(event));
  });
  const wheel = moving((event) => {
    event.preventDefault();
    // A pinch on a touchpad arrives as small steps with the control key held.
    const rate = event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002;
    camera.zoomTo(camera.zoom * Math.exp(-event.deltaY * rate), ...viewer.placeOf(event));
  });
  stage.addEventListener("wheel", wheel, { passive: false });

  stage.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    const [arrow, own] = [ARROWS[event.key], event.target === stage];
    if (own && brush.isChosen && arrow) brush.nudge(arrow, event.shiftKey);
    else if (own && brush.isChosen && event.key === "Enter") brush.dab();
    else if (own && arrow) camera.pan(...arrow.map((sign) => -sign * 80 * devicePixelRatio));
    else return;
    event.preventDefault();
    viewer.moved();
  };
  stage.onkeyup = (event) => event.key === "Shift" && !pointers.size && brush.lift();
  divide(stage);
  return zoomBy;
}

function divide(stage) {
  const divider = byId("divider");
  const set = (percent) => {
    const split = Math.min(Math.max(percent, 0), 100);
    stage.style.setProperty("--split", `${split}%`);
    divider.ariaValueNow = Math.round(split);
  };
  divider.onpointerdown = (event) => divider.setPointerCapture(event.pointerId);
  divider.onpointermove = (event) => {
    const { left, width } = stage.getBoundingClientRect();
    if (divider.hasPointerCapture(event.pointerId)) set((100 * (event.clientX - left)) / width);
  };
  divider.onkeydown = (event) => {
    const steps = { ArrowLeft: -2, ArrowDown: -2, ArrowRight: 2, ArrowUp: 2, Home: -100, End: 100 };
    if (!steps[event.key]) return;
    event.preventDefault();
    set(Number(divider.ariaValueNow) + steps[event.key] * (event.shiftKey ? 5 : 1));
  };
}
