// The panel of settings, read as the HTTP interface takes them.

import { byId } from "../dom.js";

const SUBJECTS = { "": "The whole picture", auto: "Whatever stands out" };

/** What is typed in a field, with a comma or a point for decimals. NaN if it is no such number. */
const decimal = ({ value }) =>
  /^\s*(\d+[.,]?\d*|[.,]\d+)\s*$/.test(value) ? Number(value.replace(",", ".")) || NaN : NaN;

/** The same for a whole number, but undefined if nothing is typed. */
const whole = ({ value }) =>
  !value.trim() ? undefined : /^\s*\d+\s*$/.test(value) ? Number(value) || NaN : NaN;

const slid = ({ value }) => Number(Number(value).toFixed(3));

const acts = (field) => !field.closest("[data-when]").hidden;

export class Settings {
  form = byId("settings");
  fields = this.form.elements;
  isPositioned = false; // otherwise the server chooses where compose puts the subject

  constructor(onchange) {
    this.form.onsubmit = (event) => event.preventDefault();
    // Typing counts at once, but a slider or a colour only when it is let go.
    this.form.oninput = this.form.onchange = ({ type, target }) => {
      if (!target.name || (type === "input") !== (target.type === "text")) return;
      this.#reconcile(target.name);
      this.#showActing();
      onchange();
    };
    this.form.addEventListener("toggle", onchange, true);
  }

  /** List what the server has: it may have been started again with another model, or none. */
  offer({ subjects, model }) {
    const { subject, style } = this.fields;
    const chosen = subject.value;
    const option = (name) => new Option(SUBJECTS[name] ?? `The ${name}`, name);
    subject.replaceChildren(...["", ...subjects].map(option));
    subject.value = chosen;
    const own = style.querySelector("[value=model]");
    own.hidden = own.disabled = !model;
    own.text = `Your model${model ? ` (${model})` : ""}`;
  }

  /**
   * The `settings`; the `backdrop` as `onto`, if they use it; what they still `lack`, as a sentence;
   * and whether the result `isReframed`, and so cannot be laid over the original.
   */
  wish(backdrop) {
    const { style, effort, clean, metadata, format, stated_dpi } = this.fields;
    const dpi = acts(stated_dpi) && stated_dpi.value ? decimal(stated_dpi) : null;
    const [size, lack] = Number.isNaN(dpi) ? [{}, "Type dots per inch such as 300."] : this.#size;
    const settings = {
      dpi,
      ...size,
      ...(style.value === "model" ? { model: true } : { style: style.value }),
      effort: effort.value,
      ...this.#cutout,
      ...this.#effect,
      ...(acts(clean) && !clean.checked && { sharpness: 0, denoise: 0, deblock: "0" }),
      strip: !metadata.checked,
      format: format.value || null,
    };
    if (settings.effect !== "compose") return { settings, lack, isReframed: "canvas" in size };
    if (backdrop?.isReady) return { settings, lack, onto: backdrop, isReframed: true };
    const missing = backdrop
      ? "The second picture is on its way."
      : "Choose the second picture, which the subject goes onto.";
    return { settings, lack: lack ?? missing };
  }

  needSubject() {
    this.fields.subject.value ||= "auto";
    this.#showActing();
  }

  /** Move the sliders to the subject's middle. If it `isChosen`, the subject then stays there. */
  setPosition([across, down], isChosen) {
    if (this.isPositioned && !isChosen) return;
    [this.fields.across.value, this.fields.down.value] = [across, down];
    this.isPositioned = isChosen;
  }

  /** Show only the controls that act: `data-when` is like `a=one,other&b;c`, where `;` means or. */
  #showActing() {
    const holds = (condition) => {
      const [name, values] = condition.split("=");
      return values?.split(",").includes(this.fields[name].value) ?? this.fields[name].value;
    };
    for (const part of this.form.querySelectorAll("[data-when]")) {
      part.hidden = !part.dataset.when.split(";").some((all) => all.split("&").every(holds));
    }
  }

  get snapshot() {
    const named = [...this.fields].filter(({ name }) => name);
    const state = ({ name, type, checked }) =>
      type === "checkbox" ? checked : this.fields[name].value;
    return {
      values: Object.fromEntries(named.map((field) => [field.name, state(field)])),
      open: [...this.form.querySelectorAll("details[open]")].map(({ id }) => id),
      isPositioned: this.isPositioned,
    };
  }

  restore({ values, open, isPositioned }) {
    for (const [name, value] of Object.entries(values)) {
      const field = this.fields[name] ?? {};
      field[field.type === "checkbox" ? "checked" : "value"] = value;
    }
    for (const part of this.form.querySelectorAll("details")) part.open = open.includes(part.id);
    this.isPositioned = isPositioned;
    this.#showActing();
  }

  /** The settings of size, and what is wrong with them. */
  get #size() {
    const { sizing, scale, other, width, height, short, long, unit, dpi } = this.fields;
    if (sizing.value === "factor") {
      const factor = decimal(other.value ? other : scale);
      return factor ? [{ scale: factor }] : [{}, "Type a factor such as 1.5."];
    }
    if (sizing.value === "pixels") {
      const sides = { width: whole(width), height: whole(height) };
      const isSound = (sides.width || sides.height) && !Object.values(sides).includes(NaN);
      return isSound ? [sides] : [{}, "Type a width, a height or both, in whole pixels."];
    }
    if (sizing.value === "canvas") {
      const sides = [this.fields.canvas_width, this.fields.canvas_height].map(whole);
      return sides.every(Boolean)
        ? [{ canvas: sides.join("x") }]
        : [{}, "Type both sides of the canvas, in whole pixels."];
    }
    const [across, down, density] = [short, long, dpi].map(decimal);
    return across && down && density
      ? [{ print_size: `${across}x${down}${unit.value}`, dpi: density }]
      : [{}, "Type both sides of the paper, and the dots per inch."];
  }

  get #cutout() {
    const { subject, background, colour, faithful, blur, shadow, feather, shrink } = this.fields;
    return {
      subject: subject.value || null,
      background: background.value === "colour" ? colour.value : background.value,
      ...(acts(faithful) && faithful.checked && { background: "faithful" }),
      ...(acts(blur) && blur.value !== blur.defaultValue && { blur: slid(blur) }),
      ...(acts(shadow) && shadow.value !== this.#usualShadow && { shadow: shadow.value }),
      ...(acts(feather) && { feather: slid(feather), shrink: slid(shrink) }),
    };
  }

  get #usualShadow() {
    return ["pop-up", "compose"].includes(this.fields.effect.value) ? "contact" : "none";
  }

  get #effect() {
    const { effect, strength, size, across, down } = this.fields;
    const [name, part] = effect.value.split(" ");
    if (!name) return {};
    const position = this.isPositioned ? [slid(across), slid(down)] : null;
    const placed = name === "compose" && { size: slid(size), position };
    return { effect: name, part, strength: slid(strength), ...placed };
  }

  /** The setting that was changed last has its way over those that it contradicts. */
  #reconcile(changed) {
    const { sizing, scale, other, subject, background, shadow, effect } = this.fields;
    if (changed === "scale") other.value = "";
    if (changed === "other") {
      for (const radio of scale) radio.checked = !other.value && radio.defaultChecked;
    }
    if (changed === "subject" && !subject.value) [background.value, effect.value] = ["soft", ""];
    if (changed === "background") effect.value = "";
    if (changed === "effect" && effect.value) background.value = "soft";
    if (sizing.value === "canvas" && !["transparent", "colour"].includes(background.value)) {
      if (changed === "sizing") [background.value, effect.value] = ["transparent", ""];
      else sizing.value = "factor";
    }
    if (changed === "effect") shadow.value = this.#usualShadow;
    if (background.value !== "soft" || effect.value) this.needSubject();
    if (changed === "effect") this.isPositioned = false;
    this.isPositioned ||= changed === "across" || changed === "down";
  }
}
