// What the map and the thumbnails share. Users' text only ever becomes text nodes and attributes.
const INK = "#1a1a1a", GREY = "#626a70", BLUE = "#0072b2", RED = "#d55e00", PINK = "#cc79a7";

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// The data of atlas.py, with each path as x0, y0, x1, y1 and so on.
function readStudy(script) {
  const study = JSON.parse(script.textContent);
  for (const path of study.paths) for (let i = 2; i < path.length; i++) path[i] += path[i - 2];
  study.ends = new Map(study.sites.map(([name, path]) => [name, study.paths[path]]));
  return study;
}

// Metres on the ground in one unit of the map, which on Mercator's plane depends on y.
const groundMetres = (study, y) =>
  study.unit / (study.radius ? Math.cosh((study.origin[1] + y * study.unit) / study.radius) : 1);

function boxOf(paths) {
  let left = Infinity, bottom = Infinity, right = -Infinity, top = -Infinity;
  for (const path of paths) {
    for (let i = 0; i < path.length; i += 2) {
      left = Math.min(left, path[i]);
      right = Math.max(right, path[i]);
      bottom = Math.min(bottom, path[i + 1]);
      top = Math.max(top, path[i + 1]);
    }
  }
  const width = Math.max(right - left, 1), height = Math.max(top - bottom, 1);
  return { x: (left + right) / 2, y: (bottom + top) / 2, width, height };
}

// The largest of 1, 2 or 5 times a power of ten that is at most so much.
function roundDown(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return Number((power * ([5, 2].find((step) => step * power <= most) ?? 1)).toPrecision(1));
}

// The paths that frame a journey: what was kept or, if it was excluded, all of it.
const outline = (study, journey) =>
  (journey.path === null ? journey.trimmed : [journey.path]).map((path) => study.paths[path]);

const describe = (animal, journey) =>
  `${animal.name}${journey.release === null ? "" : `, release ${journey.release}`}\n${journey.about}`;

// A small line chart with a line at zero. Points for which `hollow` holds are left open.
function chart(xTitle, yTitle, xs, ys, hollow = () => false) {
  const [left, right, top, bottom] = [44, 335, 26, 150];
  const low = Math.min(0, ...ys), high = Math.max(0, ...ys, low + 1);
  const first = xs[0] - 0.5, last = xs.at(-1) + 0.5;
  const x = (value) => left + ((right - left) * (value - first)) / (last - first);
  const y = (value) => bottom - 6 - ((bottom - top - 6) * (value - low)) / (high - low);
  const ticks = (from, to, step) =>
    Array.from({ length: Math.floor(to / step) - Math.ceil(from / step) + 1 }, (_, i) =>
      Number(((Math.ceil(from / step) + i) * step).toPrecision(9)));
  const text = (x, y, anchor, words, fill = GREY) =>
    svg("text", { x, y, "text-anchor": anchor, fill }, String(words));
  return svg("svg", { viewBox: "0 0 350 184", role: "img", "aria-label": yTitle },
    text(left, 14, "start", yTitle, INK),
    text((left + right) / 2, 180, "middle", xTitle),
    ...ticks(low, high, roundDown((high - low) / 2.5)).flatMap((value) => [
      svg("path", { d: `M${left} ${y(value)}H${right}`, stroke: value ? "#e6eaec" : GREY }),
      text(left - 6, y(value) + 4, "end", value),
    ]),
    ...ticks(first, last, Math.max(1, roundDown((last - first) / 4))).map((value) =>
      text(x(value), bottom + 14, "middle", value)),
    svg("polyline", { points: xs.map((v, i) => [x(v), y(ys[i])]).join(" "), fill: "none", stroke: BLUE }),
    ...xs.map((v, i) =>
      svg("circle", { cx: x(v), cy: y(ys[i]), r: 3, stroke: BLUE, fill: hollow(i) ? "#fff" : BLUE },
        svg("title", {}, `${v}: ${ys[i]}`))));
}
