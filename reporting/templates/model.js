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

function assessMember(member, x) {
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

// From one member's scores to its risk. `link_of` in export.py says which way.
function riskOf(link, [score]) {
  return link.name === "logit" ? expit(score) : clamp(score, 0, 1);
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
    result.risk += share * riskOf(model.link, [output]);
    result.base += share * (output - total(shap));
    shap.forEach((value, column) => (result.contributions[model.owner[column]] += share * value));
  }
  return result;
}

function recalibrate(map, risk) {
  if (!map.knots) {
    const held = clamp(risk, map.edge, 1 - map.edge);
    return expit(map.intercept + map.slope * Math.log(held / (1 - held)));
  }
  const next = map.knots.findIndex((knot) => knot > risk);
  if (next <= 0) return map.levels.at(next);
  const along = (risk - map.knots[next - 1]) / (map.knots[next] - map.knots[next - 1]);
  return map.levels[next - 1] + along * (map.levels[next] - map.levels[next - 1]);
}
