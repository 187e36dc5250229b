// The panel of settings, read as the HTTP interface takes them.

import { Picture } from "./api.js";
import { byId, complain } from "./dom.js";

export class Settings {
  fields = byId("settings").elements;
  onto = null; // the picture that compose puts the subject on
  positioned = false;

  constructor(subjects, onchange) {
    for (const name of subjects) {
      this.fields.subject.add(
        new Option(name === "auto" ? "Whatever stands out" : `The ${name}`, name),
      );
    }
    byId("settings").onsubmit = (event) => event.preventDefault();
    byId("settings").onchange = ({ target }) => {
      if (target.type === "file") return;
      this.#reconcile(target.name);
      onchange();
    };
    const picker = byId("onto-picker");
    byId("onto").onclick = () => picker.click();
    picker.onchange = () => {
      const [file] = picker.files;
      picker.value = "";
      if (file) this.#goOnto(new Picture(file)).then(onchange, complain(file.name));
    };
  }

  /** The picture that sets the result's shape, if it is not the subject's own. */
  get backdrop() {
    return this.fields.effect.value === "compose" ? this.onto : null;
  }

  /** The settings, once the server is sure to have the picture that they name. */
  async complete(signal) {
    const { backdrop, values } = this;
    if (!backdrop) return values;
    await backdrop.call("GET", "about", undefined, signal);
    const { size, across, down, strength } = this.fields;
    return {
      ...values,
      effect: "compose",
      onto: backdrop.id,
      strength: Number(strength.value),
      size: Number(size.value),
      position: this.positioned ? [Number(across.value), Number(down.value)] : null,
    };
  }

  /** All but compose. */
  get values() {
    const { scale, other, effort, subject, background, colour, effect, strength } = this.fields;
    const { clean, metadata, format } = this.fields;
    const [name, part] = effect.value.split(" ");
    return {
      scale: Number(scale.value || other.value),
      effort: effort.value,
      subject: subject.value || null,
      background: background.value === "colour" ? colour.value : background.value,
      ...(name && name !== "compose" && { effect: name, part, strength: Number(strength.value) }),
      ...(!clean.checked && { sharpness: 0, denoise: 0, deblock: "0" }),
      strip: !metadata.checked,
      format: format.value || null,
    };
  }

  needSubject() {
    this.fields.subject.value ||= "auto";
  }

  async #goOnto(picture) {
    await picture.upload();
    this.onto?.forget();
    this.onto = picture;
    byId("onto-name").textContent = picture.name;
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
    this.positioned ||= changed === "across" || changed === "down";
    byId("composing").hidden = effect.value !== "compose";
    byId("colour").hidden = background.value !== "colour";
    byId("strength").hidden = !effect.value;
  }
}
