const byId = (id) => document.getElementById(id);
const model = JSON.parse(byId("model").textContent);
const controls = model.fields.map((_, position) => byId(`input-${position}`));
const MOST_STEPS = 10;
// Faults are named once a field has been left, or Calculate pressed, and not while typing.
const visited = new Set();

const range = ([low, high]) => `${low} to ${high}`.replaceAll("-", "−");
const within = (value, [low, high]) => value >= low && value <= high;
const inputs = (count) => `${count} ${count === 1 ? "input" : "inputs"}`;

function percent(risk) {
  if (risk < 0.001) return "<0.1%";
  return risk > 0.999 ? ">99.9%" : `${(100 * risk).toFixed(1)}%`;
}

function read(field, text) {
  if (text === "") return { fault: field.levels.length ? "Choose one." : "Enter a value." };
  if (field.levels.length) return { code: Number(text) };
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    return { fault: "Leave out the comma, or use a decimal point." };
  }
  const plain = text.replace(",", ".").replace("−", "-");
  if (!/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain)) return { fault: "Enter a number." };
  const code = Number(plain);
  if (!within(code, field.limits)) {
    return { fault: `Check the value and its unit. The model takes ${range(field.limits)}.` };
  }
  return { code, unusual: !within(code, field.usual) };
}

function showHint(position, { fault, unusual }) {
  const field = model.fields[position];
  const hint = byId(`hint-${position}`);
  const named = visited.has(position) ? fault : undefined;
  let text = field.levels.length ? "" : `Usually ${range(field.usual)}`;
  if (unusual) text = `Outside the usual ${range(field.usual)}`;
  if (controls[position].classList.contains("typical")) text = "Typical value, not this patient's";
  hint.textContent = named ?? text;
  hint.classList.toggle("alert", Boolean(named) || Boolean(unusual && visited.has(position)));
  controls[position].setAttribute("aria-invalid", Boolean(named));
}

function update() {
  const readings = model.fields.map((field, at) => read(field, controls[at].value.trim()));
  readings.forEach((reading, position) => showHint(position, reading));
  const faults = readings.filter((reading) => reading.fault).length;
  byId("details").hidden = faults > 0;
  byId("message").classList.toggle("alert", document.querySelector(".hint.alert") !== null);
  if (faults) {
    byId("risk").textContent = byId("verdict").textContent = "";
    delete byId("risk").dataset.risk;
    byId("message").textContent = `No risk yet: ${inputs(faults)} to enter or correct.`;
    return;
  }
  const codes = readings.map((reading) => reading.code);
  const result = assess(model, codes);
  showRisk(result.risk);
  showWaterfall(result, codes);
  const unusual = readings.filter((reading) => reading.unusual).length;
  const assumed = document.querySelectorAll(".typical").length;
  byId("message").textContent =
    (unusual ? `With ${inputs(unusual)} outside the usual range, the risk is less reliable. ` : "") +
    (assumed ? `Typical values stand in for ${inputs(assumed)}.` : "");
}

function showRisk(asDeveloped) {
  const map = model.recalibrations[byId("recalibration")?.value];
  const risk = map ? recalibrate(map, asDeveloped) : asDeveloped;
  const threshold = (map ?? model).threshold;
  const flagged = risk >= threshold;
  byId("risk").textContent = percent(risk);
  byId("risk").dataset.risk = risk;
  byId("verdict").textContent =
    `${flagged ? "At or above" : "Below"} the study's threshold of ${percent(threshold)}.`;
  byId("level").style.width = `${100 * risk}%`;
  byId("level").classList.toggle("raises", flagged);
  byId("threshold").style.left = `${100 * threshold}%`;
}

function stepsOf(contributions, codes) {
  const steps = model.fields.map((field, at) => {
    const unit = field.unit.replace(/^\d/, "×\u00a0$&");
    const value = field.levels[codes[at]] ?? `${codes[at]}\u00a0${unit}`.trim();
    return { label: `${field.label}: ${value}`, size: contributions[at] };
  });
  steps.sort((a, b) => Math.abs(b.size) - Math.abs(a.size));
  if (steps.length > MOST_STEPS) {
    const rest = steps.splice(MOST_STEPS - 1);
    steps.push({ label: `${rest.length} other predictors`, size: total(rest.map((s) => s.size)) });
  }
  return steps;
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function showWaterfall({ base, contributions }, codes) {
  const steps = stepsOf(contributions, codes);
  const ends = steps.map((_, at) => base + total(steps.slice(at).map((step) => step.size)));
  const low = Math.min(base, ...ends);
  const width = Math.max(base, ...ends) - low || 1;
  const along = (distance) => `${(100 * distance) / width}%`;
  const decimals = model.scale === "probability" ? 3 : 2;
  byId("waterfall").style.setProperty("--base", along(base - low));
  byId("waterfall").replaceChildren(...steps.map(({ label, size }, at) => {
    const bar = element("span", size > 0 ? "bar raises" : "bar");
    bar.style.left = along(Math.min(ends[at], ends[at] - size) - low);
    bar.style.width = along(Math.abs(size));
    const amount = `${size < 0 ? "−" : "+"}${Math.abs(size).toFixed(decimals)}`;
    const cells = [element("span", "", label), element("span", "track", bar), element("span", "", amount)];
    return element("li", "", ...cells);
  }));
}

function calculate() {
  controls.forEach((_, position) => visited.add(position));
  update();
  (document.querySelector('[aria-invalid="true"]') ?? byId("result")).focus();
}

controls.forEach((control, position) => {
  control.addEventListener("input", () => {
    control.classList.remove("typical");
    visited.delete(position);
    update();
  });
  control.addEventListener("change", () => {
    visited.add(position);
    update();
  });
});
byId("recalibration")?.addEventListener("change", update);
byId("patient").addEventListener("submit", (event) => {
  event.preventDefault();
  calculate();
});
byId("typical").addEventListener("click", () => {
  controls.forEach((control, position) => {
    if (control.value.trim() !== "") return;
    control.value = model.fields[position].typical;
    control.classList.add("typical");
  });
  calculate();
});
byId("clear").addEventListener("click", () => {
  for (const control of controls) Object.assign(control, { value: "", className: "" });
  visited.clear();
  update();
});
update();
