// Give each live figure its controls. A frame is fetched only when they ask for it.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Return a control's row, and a function that gives the place of its present value.
function makeControl({ name, kind, labels, start }, id) {
  const label = element("label", { htmlFor: id }, name);
  const row = (...parts) => element("div", { className: "control" }, label, ...parts);
  if (kind === "checkbox") {
    const box = element("input", { id, type: "checkbox", checked: start === 1 });
    return [row(box), () => Number(box.checked)];
  }
  if (kind === "menu") {
    const menu = element("select", { id }, ...labels.map((text) => new Option(text)));
    menu.selectedIndex = start;
    return [row(menu), () => menu.selectedIndex];
  }
  const slider = element("input", { id, type: "range", max: labels.length - 1, value: start });
  const readout = element("span", { ariaHidden: "true" });
  const show = () => (readout.textContent = slider.ariaValueText = labels[slider.value]);
  slider.addEventListener("input", show);
  show();
  return [row(slider, readout), () => slider.valueAsNumber];
}

function bringToLife(box, number) {
  const { controls, frames, folder } = JSON.parse(box.dataset.figure);
  const made = controls.map((control, k) => makeControl(control, `live-${number}-${k}`));
  const image = box.querySelector("img");
  const description = image.alt;
  box.prepend(...made.map(([row]) => row));
  box.addEventListener("input", () => {
    const places = made.map(([, place]) => place());
    const frame = controls.reduce((sum, { labels }, k) => sum * labels.length + places[k], 0);
    const settings = controls.map(({ name, labels }, k) => `${name} = ${labels[places[k]]}`);
    image.src = folder + frames[frame];
    image.alt = `Redrawn with ${settings.join(", ")}. At the start: ${description}`;
  });
}

addEventListener("DOMContentLoaded", () => document.querySelectorAll(".live").forEach(bringToLife));
