// Reading what was typed. A reading has a `code`, or a `fault`. A fault with a `doubt` is lifted
// once the user has confirmed that doubt.
const GROUPED = /^[-+]?[1-9]\d{0,2}( \d{3})+([.,]\d+)?$/;
const TWO_WAYS = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;
const FAR = 5; // times the largest value that is expected
const NUMBER = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d{1,2})?$/i;

const shown = (number) => `${number}`.replace("-", "−");
const within = (value, [low, high]) => value >= (low ?? -Infinity) && value <= (high ?? Infinity);
const withUnit = (text, { unit }) => `${text}\u00a0${unit.replace(/^\d/, "×\u00a0$&")}`.trim();

function range([low, high], field) {
  if (high === null) return `${withUnit(shown(low), field)} or more`;
  if (low === null) return `${withUnit(shown(high), field)} or less`;
  return withUnit(`${shown(low)} to ${shown(high)}`, field);
}

// Full-width digits, and the dashes and spaces that come with pasted text.
function plain(typed, { unit }) {
  const text = typed
    .replace(/[！-～]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) - 0xfee0))
    .replace(/\s+/g, " ").trim();
  // A unit that begins with a digit needs a space before it. "ml" is "mL", but "M" is not "m".
  const litres = (words) => words.replaceAll("l", "L");
  const hasUnit = unit && litres(text).endsWith(litres(unit.replace(/^\d/, " $&")));
  const number = (hasUnit ? text.slice(0, -unit.length) : text)
    .trim().replace(/^[−–‐‑] ?/, "-");
  return GROUPED.test(number) ? number.replaceAll(" ", "") : number;
}

function isExpected(code, field) {
  if (field.values.length) return field.values.includes(code);
  const isTiny = code !== 0 && Math.abs(code) < field.tiny;
  return within(code, field.limits) && within(code, field.expected) && !isTiny;
}

function read(field, typed) {
  const text = plain(typed, field);
  if (text === "") return { empty: true, fault: field.choices.length ? "Choose one." : "Enter a value." };
  if (field.choices.length) return { code: Number(text) };
  if (!NUMBER.test(text)) {
    return { fault: `Enter a number alone${field.unit && `, in ${field.unit}`}, with no separator for thousands.` };
  }
  const code = Number(text.replace(",", "."));
  const thousands = Number(text.replace(/[.,]/, ""));
  const isConceivable = within(thousands, field.limits) && Math.abs(thousands) <= FAR * Math.max(...field.expected.map(Math.abs));
  if (TWO_WAYS.test(text) && isConceivable) {
    const [large, small] = [shown(thousands), shown(code.toFixed(4))];
    return { fault: `This can be read two ways. Write ${withUnit(large, field)} as ${large}, or the decimal as ${small}.` };
  }
  const isLimited = field.limits.some((limit) => limit !== null);
  const allowed = isLimited ? `: ${range(field.limits, field)}` : "";
  if (field.whole && !(Number.isInteger(code) && within(code, field.limits))) {
    return { fault: `Enter a whole number${allowed}.` };
  }
  if (!within(code, field.limits)) return { fault: `Check the value and its unit. The model takes ${range(field.limits, field)}.` };
  if (isExpected(code, field)) return { code, unusual: !within(code, field.usual) };
  return { code, unusual: true, doubt: `${field.name} is ${code}`, fault: doubtOf(code, field) };
}

function doubtOf(code, field) {
  if (field.values.length) return `Check the value. Nearly all of the study's patients had ${field.values.map(shown).join(", ")}.`;
  const size = within(code, field.usual) ? "very small for" : "far from";
  return `Check the value and its unit: ${withUnit(shown(code), field)} is ${size} the usual ${range(field.usual, field)}.`;
}

function readAll(fields, texts, confirmed, mayBeEmpty) {
  const readings = fields.map((field, at) => {
    const reading = read(field, texts[at]);
    const isExcused = reading.empty ? mayBeEmpty : confirmed.has(reading.doubt);
    return isExcused ? { ...reading, fault: undefined, doubt: undefined } : reading;
  });
  const codes = readings.map((reading) => (reading.fault ? undefined : reading.code));
  fields.forEach((field, at) => {
    for (const above of field.seldom_above.filter((other) => codes[at] > codes[other])) {
      const doubt = `${field.name} is ${codes[at]} and ${fields[above].name} is ${codes[above]}`;
      const fault = `Check both values. In the study, this was never above “${fields[above].label}”.`;
      if (!confirmed.has(doubt)) readings[at] = { doubt, fault };
    }
    for (const above of field.not_above.filter((other) => codes[at] > codes[other])) {
      readings[at] = { fault: `This cannot be above “${fields[above].label}”.` };
      readings[above] = { fault: `This cannot be below “${field.label}”.` };
    }
  });
  return readings;
}
