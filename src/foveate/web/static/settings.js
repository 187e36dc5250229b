// The panel of settings, read as the HTTP interface takes them.

import { byId } from "./dom.js";

export class Settings {
  fields = byId("settings").elements;

  constructor(subjects, onchange) {
    for (const name of subjects) {
      this.fields.subject.add(
        new Option(name === "auto" ? "Whatever stands out" : `The ${name}`, name),
      );
    }
    byId("settings").onsubmit = (event) => event.preventDefault();
    byId("settings").onchange = ({ target }) => {
      this.#reconcile(target.name);
      onchange();
    };
  }

  get values() {
    const { scale, other, effort, subject, background, colour, effect, strength } = this.fields;
    const { clean, metadata, format } = this.fields;
    const [name, part] = effect.value.split(" ");
    return {
      scale: Number(scale.value || other.value),
      effort: effort.value,
      subject: subject.value || null,
      background: background.value === "colour" ? colour.value : background.value,
      ...(name && { effect: name, part, strength: Number(strength.value) }),
      ...(!clean.checked && { sharpness: 0, denoise: 0, deblock: "0" }),
      strip: !metadata.checked,
      format: format.value || null,
    };
  }

  needSubject() {
    this.fields.subject.value ||= "auto";
  }

  /** The setting that was changed last has its way over those that it contradicts. */
  #reconcile(changed) {
    const { scale, other, subject, background, effect } = this.fields;
    if (changed === "scale") other.value = "";
    if (changed === "other")
      for (const radio of scale) radio.checked = !other.value && radio.defaultChecked;
    if (changed === "subject" && !subject.value) [background.value, effect.value] = ["soft", ""];
    if (changed === "background") effect.value = "";
    if (changed === "effect" && effect.value) background.value = "soft";
    if (background.value !== "soft" || effect.value) this.needSubject();
    byId("colour").hidden = background.value !== "colour";
    byId("strength").hidden = !effect.value;
  }
}
