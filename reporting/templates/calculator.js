const byId = (id) => document.getElementById(id);
const model = JSON.parse(byId("model").textContent);
const controls = model.fields.map((_, position) => byId(`input-${position}`));
const MOST_STEPS = 10;
// Faults are named once a field has been left, or Calculate pressed, and not while typing.
const visited = new Set();
const confirmed = new Set();
// The inputs whose risk is wanted. An answer to any others is out of date, and is dropped.
let wanted = null;
let isWaiting = false;

const inputs = (count) => `${count} ${count === 1 ? "input" : "inputs"}`;

function percent(risk) {
  if (risk < 0.001) return "<0.1%";
  return risk > 0.999 ? ">99.9%" : `${(100 * risk).toFixed(1)}%`;
}

function guidance(field, { empty, fault, unusual }, isTypical) {
  const stoodIn = (how) => [`${how} value, not this patient's`, field.meaning].filter(Boolean).join(". ");
  if (isTypical || (empty && !fault)) return stoodIn(isTypical ? "Typical" : "Imputed");
  if (field.choices.length) return field.meaning;
  if (unusual && !fault) return `Outside the usual ${range(field.usual, field)}`;
  const isScale = field.whole && !field.limits.includes(null);
  const ends = range(isScale ? field.limits : field.usual, { unit: "" });
  return field.meaning || `${isScale ? "A whole number from" : "Usually"} ${ends}`;
}

function showHint(position, reading) {
  const control = controls[position];
  const hint = byId(`hint-${position}`);
  const named = visited.has(position) ? reading.fault : undefined;
  hint.textContent = named ?? guidance(model.fields[position], reading, control.classList.contains("typical"));
  hint.classList.toggle("alert", Boolean(named) || Boolean(reading.unusual && visited.has(position)));
  control.setAttribute("aria-invalid", Boolean(named));
  const button = byId(`confirm-${position}`);
  if (button) Object.assign(button, { hidden: !(named && reading.doubt), value: reading.doubt });
}

function showNoRisk(message) {
  byId("details").hidden = true;
  byId("risk").textContent = byId("verdict").textContent = "";
  delete byId("risk").dataset.risk;
  byId("message").textContent = message;
}

function update() {
  const texts = controls.map((control) => control.value);
  const mayBeEmpty = Boolean(byId("impute")?.checked) && texts.some((text) => text.trim());
  const readings = readAll(model.fields, texts, confirmed, mayBeEmpty);
  readings.forEach((reading, position) => showHint(position, reading));
  byId("message").classList.toggle("alert", document.querySelector(".hint.alert") !== null);
  const faults = readings.filter((reading) => reading.fault).length;
  wanted = faults ? null : readings;
  if (faults) return showNoRisk(`No risk yet: ${inputs(faults)} to enter or correct.`);
  if (model.members) return showResult(assess(model, codesOf(readings)), readings);
  showNoRisk("Calculating…");
  if (!isWaiting) askServer();
}

const codesOf = (readings) => readings.map((reading) => reading.code ?? null);

async function askServer() {
  const asked = wanted;
  isWaiting = true;
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(codesOf(asked)) };
  const result = await fetch("risk", request).then((reply) => reply.json()).catch(() => null);
  isWaiting = false;
  if (asked !== wanted) return wanted && askServer();
  if (result) showResult(result, asked);
  else showNoRisk("No risk: the server gave no answer. Start cohortwise serve again, and reload this page.");
}

function showResult(result, readings) {
  byId("details").hidden = false;
  showRisk(result.risk);
  showWaterfall(result, codesOf(readings));
  const unusual = readings.filter((reading) => reading.unusual).length;
  const imputed = readings.filter((reading) => reading.empty).length;
  const assumed = document.querySelectorAll(".typical").length;
  byId("message").textContent =
    (unusual ? `With ${inputs(unusual)} outside the usual range, the risk is less reliable. ` : "") +
    (imputed ? `Imputed values stand in for ${inputs(imputed)}.` : "") +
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
    `${flagged ? "At or above" : "Below"} ${map ? "this setting's" : "the study's"} threshold of ${percent(threshold)}.`;
  byId("level").style.width = `${100 * risk}%`;
  byId("level").classList.toggle("raises", flagged);
  byId("threshold").style.left = `${100 * threshold}%`;
}

function stepsOf(contributions, codes) {
  const steps = model.fields.map((field, at) => {
    const name = new Map(field.choices).get(codes[at]);
    const value = codes[at] === null ? "imputed" : name ?? withUnit(shown(codes[at]), field);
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
  byId(`confirm-${position}`)?.addEventListener("click", ({ target }) => {
    confirmed.add(target.value);
    update();
    control.focus();
  });
});
for (const id of ["recalibration", "impute"]) byId(id)?.addEventListener("change", update);
byId("patient").addEventListener("submit", (event) => {
  event.preventDefault();
  calculate();
});
byId("typical")?.addEventListener("click", () => {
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
  confirmed.clear();
  update();
});
update();
