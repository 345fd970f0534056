"use strict";

const expit = (x) => 1 / (1 + Math.exp(-x));
const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

// A leaf is [value, cover], and a split is [column, boundary, left, right].
const isLeaf = (node) => node.length === 2;
const covers = new WeakMap();

function cover(node) {
  if (isLeaf(node)) return node[1];
  if (!covers.has(node)) covers.set(node, cover(node[2]) + cover(node[3]));
  return covers.get(node);
}

function leafValue(node, x) {
  while (!isLeaf(node)) node = x[node[0]] <= node[1] ? node[2] : node[3];
  return node[0];
}

// Path-dependent TreeSHAP (Lundberg and colleagues, 2020). Each step of `path` has a column, the
// share of patients who go this way (`zero`), and whether this patient does (`one`).
function addTreeShap(node, x, shap, path = []) {
  if (isLeaf(node)) return addLeafShap(node[0], path, shap);
  const [column, boundary, left, right] = node;
  const earlier = path.find((step) => step.column === column) ?? { zero: 1, one: 1 };
  const rest = path.filter((step) => step.column !== column);
  const taken = x[column] <= boundary ? left : right;
  for (const child of [left, right]) {
    const zero = (earlier.zero * cover(child)) / cover(node);
    addTreeShap(child, x, shap, [...rest, { column, zero, one: child === taken ? earlier.one : 0 }]);
  }
}

function addLeafShap(value, path, shap) {
  // weights[k] sums, with Shapley's weights, over every way to know k of the path's columns.
  const weights = [1];
  path.forEach(({ zero, one }, index) => {
    const size = index + 1;
    weights.push(0);
    for (let k = index; k >= 0; k--) {
      weights[k + 1] += (one * weights[k] * (k + 1)) / (size + 1);
      weights[k] *= (zero * (size - k)) / (size + 1);
    }
  });
  const depth = path.length;
  for (const { column, zero, one } of path) {
    let without = 0;
    let carried = weights[depth];
    for (let k = depth - 1; k >= 0; k--) {
      const part = one ? carried / (k + 1) : weights[k] / (zero * (depth - k));
      without += part;
      carried = weights[k] - part * zero * (depth - k);
    }
    shap[column] += without * (depth + 1) * (one - zero) * value;
  }
}

// Straight lines through the knots, and level beyond them.
function interpolate(value, knots, heights) {
  const next = knots.findIndex((knot) => knot > value);
  if (next <= 0) return heights.at(next);
  const along = (value - knots[next - 1]) / (knots[next] - knots[next - 1]);
  return heights[next - 1] + along * (heights[next] - heights[next - 1]);
}

// Each scale's way from a risk to a score, and back.
const SCALES = {
  "log-odds": [(risk) => Math.log(risk / (1 - risk)), expit],
  "log-hazard": [(risk) => Math.log(-Math.log1p(-risk)), (score) => -Math.expm1(-Math.exp(score))],
  probability: [(risk) => risk, (score) => clamp(score, 0, 1)],
};

// In each interval, the event takes its share of those who leave.
function jointLogHazard(shares, scores) {
  const [event, competing] = scores.map((score) => Math.exp(clamp(score, -100, 50)));
  let risk = 0;
  let remaining = 1;
  for (const [own, other] of shares) {
    const hazard = own * event + other * competing;
    const leaving = remaining * -Math.expm1(-hazard);
    if (hazard > 0) risk += (leaving * own * event) / hazard;
    remaining -= leaving;
  }
  return SCALES["log-hazard"][0](clamp(risk, 1e-15, 1 - 1e-15));
}

// Each cause's contributions count by its Shapley share of the change in the joint score.
function joinCauses({ offsets, shares }, causes, x) {
  if (offsets.length === 1) return { output: offsets[0] + causes[0].output, shap: causes[0].shap };
  const [event, competing = { output: 0, shap: x.map(() => 0) }] = causes;
  const scores = [offsets[0] + event.output, offsets[1] + competing.output];
  const moves = [total(event.shap), total(competing.shap)];
  const [a, b] = moves.map((move) => (Math.abs(move) < 1e-6 ? 1e-6 : move));
  const at = (...steps) => jointLogHazard(shares, scores.map((s, k) => s - moves[k] + steps[k]));
  const [neither, first, second, both] = [at(0, 0), at(a, 0), at(0, b), at(a, b)];
  const own = (first - neither + both - second) / (2 * a);
  const other = (second - neither + both - first) / (2 * b);
  const shap = x.map((_, column) => own * event.shap[column] + other * competing.shap[column]);
  return { output: jointLogHazard(shares, scores), shap };
}

function assessMember(member, x) {
  if (member.parts) {
    const parts = member.parts.map((part) => assessMember(part, x));
    if (member.offsets) return joinCauses(member, parts, x);
    const mean = (of) => total(parts.map(of)) / parts.length;
    return { output: mean((part) => part.output), shap: x.map((_, k) => mean((p) => p.shap[k])) };
  }
  if (member.knots) {
    const shap = x.map((value, k) => interpolate(value, member.knots[k], member.heights[k]));
    return { output: member.intercept + total(shap), shap };
  }
  if (member.weights) {
    const shap = x.map((value, column) => member.weights[column] * (value - member.means[column]));
    return { output: member.intercept + total(shap), shap };
  }
  const round = member.single ? Math.fround : (number) => number;
  const shap = x.map(() => 0);
  let output = round(member.intercept);
  for (const tree of member.trees) {
    output = round(output + round(leafValue(tree, x)));
    addTreeShap(tree, x, shap);
  }
  return { output, shap };
}

// `codes` has a number, or the position of a level, for each field. There is one member for each
// imputed set, and their risks and contributions are averaged.
function assess(model, codes) {
  const x = model.owner.map((owner, column) =>
    model.category[column] < 0 ? codes[owner] : Number(codes[owner] === model.category[column]));
  const result = { risk: 0, base: 0, contributions: codes.map(() => 0) };
  const share = 1 / model.members.length;
  for (const member of model.members) {
    const { output, shap } = assessMember(member, x);
    result.risk += share * SCALES[model.scale][1](output);
    result.base += share * (output - total(shap));
    shap.forEach((value, column) => (result.contributions[model.owner[column]] += share * value));
  }
  return result;
}

function recalibrate(map, risk) {
  if (map.knots) return interpolate(risk, map.knots, map.levels);
  const [scoreOf, riskOf] = SCALES[map.scale];
  return riskOf(map.intercept + map.slope * scoreOf(clamp(risk, map.edge, 1 - map.edge)));
}
