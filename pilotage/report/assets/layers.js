// Paints a scene on a canvas, and says what lies under the pointer.
// A scene has `animals`, `journeys` (pairs of animal and journey), `ends`, `colour(release)`,
// `forecasts` (lists of paths) and the set of `layers` that are switched on.

function paint(context, study, scene, view) {
  const { layers, animals } = scene, alone = animals.length === 1;
  const at = (path, i) => [view.left(path[i]), view.top(path[i + 1])];
  const pixels = (metres, y) => (metres / groundMetres(study, y)) * view.scale;

  function trace(path) {
    context.moveTo(...at(path, 0));
    for (let i = path.length > 2 ? 2 : 0; i < path.length; i += 2) {
      context.lineTo(view.left(path[i]) + 0.01, view.top(path[i + 1]));
    }
  }
  function stroke(numbers, colour, width, alpha = 1) {
    Object.assign(context, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha });
    for (const number of numbers) {
      context.beginPath();
      trace(study.paths[number]);
      context.stroke();
    }
  }
  function fill(colour, alpha, draw, rim) {
    Object.assign(context, { fillStyle: colour, globalAlpha: alpha });
    context.beginPath();
    draw();
    context.fill();
    if (rim) Object.assign(context, { strokeStyle: rim, lineWidth: 1.5 }).stroke();
  }
  function disc(x, y, radius) {
    context.moveTo(x + radius, y);
    context.arc(x, y, radius, 0, 2 * Math.PI);
  }
  // Discs and the quadrilaterals between them, all wound one way so that they fill as one shape.
  function band(path, widths) {
    for (let i = 0; i < path.length; i += 2) {
      const [x, y] = at(path, i), r = pixels(widths[i / 2], path[i + 1]);
      disc(x, y, r);
      if (!i) continue;
      const [x0, y0] = at(path, i - 2), length = Math.hypot(x - x0, y - y0) || 1;
      const dx = (r * (y - y0)) / length, dy = (r * (x0 - x)) / length;
      context.moveTo(x0 + dx, y0 + dy);
      context.lineTo(x + dx, y + dy);
      context.lineTo(x - dx, y - dy);
      context.lineTo(x0 - dx, y0 - dy);
    }
  }

  context.lineJoin = context.lineCap = "round";
  for (const [, dimension, parts] of layers.has("Underlay") ? study.underlay : []) {
    if (dimension === 2) fill("#8a9a8a", 0.25, () => parts.forEach((n) => trace(study.paths[n])));
    else stroke(parts, "#8c8c8c", dimension ? 1 : 5);
  }
  const routes = animals.filter((animal) => "route" in animal);
  for (const animal of layers.has("Corridor") && routes.length <= MOST_CORRIDORS ? routes : []) {
    for (const widths of animal.widths) {
      fill(BLUE, alone ? 0.16 : 0.1, () => band(study.paths[animal.route], widths));
    }
  }
  const crowd = scene.journeys.length, faint = layers.has("Route") && routes.length;
  for (const draws of layers.has("Forecast") ? scene.forecasts : []) {
    stroke(draws, PINK, 1, alone ? 0.55 : 0.2);
  }
  for (const [, journey] of layers.has("Journeys") ? scene.journeys : []) {
    if (journey.path === null) continue;
    const alpha = crowd > 200 ? 0.35 : crowd > 30 && faint ? 0.55 : 0.9;
    stroke([journey.path], scene.colour(journey.release), crowd > 30 ? 1 : crowd > 1 ? 1.4 : 2, alpha);
  }
  for (const [, journey] of layers.has("Trimmed") ? scene.journeys : []) {
    for (const run of journey.trimmed) stroke([run], RED, study.paths[run].length > 2 ? 1.2 : 7, 0.85);
  }
  if (layers.has("Route")) {
    const numbers = routes.map((animal) => animal.route), width = routes.length > 12 ? 1 : 2.4;
    if (width > 1) stroke(numbers, "#fff", width + 2.2, 0.85);
    stroke(numbers, INK, width, width > 1 ? 1 : 0.75);
  }
  for (const animal of layers.has("Waypoints") ? animals : []) {
    for (const { place, terminal, radius } of animal.waypoints ?? []) {
      const path = study.paths[place], [x, y] = at(path, 0), size = animals.length > 40 ? 4 : 6;
      if (alone) fill(RED, 0.2, () => disc(x, y, pixels(radius, path[1])));
      fill(terminal ? "#fff" : RED, 1, () => disc(x, y, size), terminal ? RED : "#fff");
    }
  }
  for (const [, path] of scene.ends) {
    const [x, y] = at(path, 0), [goalX, goalY] = at(path, 2);
    fill(INK, 1, () => context.rect(goalX - 5, goalY - 5, 10, 10), "#fff");
    fill(INK, 1, () => {
      context.moveTo(x, y - 8);
      context.lineTo(x + 7, y + 5);
      context.lineTo(x - 7, y + 5);
      context.closePath();
    }, "#fff");
  }
}

const MOST_CORRIDORS = 6;

// The topmost mark near a point of the map, as its text and its animal.
function pick(study, { layers, animals, journeys, ends }, x, y, reach) {
  const marks = {
    Waypoints: () => animals.flatMap((animal) => (animal.waypoints ?? []).map((point) =>
      [study.paths[point.place], () => `${animal.name}, ${point.about}`, animal])),
    Ends: () => ends.flatMap(([site, path]) => [
      [path.slice(0, 2), () => `Start of ${site}`], [path.slice(2), () => `Goal of ${site}`]]),
    Route: () => animals.filter((animal) => "route" in animal).map((animal) =>
      [study.paths[animal.route], () => `${animal.name}\n${animal.about}`, animal]),
    Journeys: () => journeys.filter(([, journey]) => journey.path !== null).map(([animal, journey]) =>
      [study.paths[journey.path], () => describe(animal, journey), animal]),
    Trimmed: () => journeys.flatMap(([animal, journey]) => journey.trimmed.map((run) =>
      [study.paths[run], () => `Dropped from ${describe(animal, journey)}`, animal])),
    Underlay: () => study.underlay.filter(([name]) => name).map(([name, , parts]) =>
      [study.paths[parts[0]], () => name]),
  };
  for (const [layer, candidates] of Object.entries(marks)) {
    let least = reach ** 2, found = null;
    for (const [path, text, animal] of layer === "Ends" || layers.has(layer) ? candidates() : []) {
      const distance = squareDistance(path, x, y);
      if (distance < least) [least, found] = [distance, { text, animal }];
    }
    if (found) return { text: found.text(), animal: found.animal };
  }
  return null;
}

function squareDistance(path, x, y) {
  let least = (path[0] - x) ** 2 + (path[1] - y) ** 2;
  for (let i = 2; i < path.length; i += 2) {
    const dx = path[i] - path[i - 2], dy = path[i + 1] - path[i - 1];
    const px = x - path[i - 2], py = y - path[i - 1];
    const along = Math.max(0, Math.min(1, (px * dx + py * dy) / (dx * dx + dy * dy || 1)));
    least = Math.min(least, (px - along * dx) ** 2 + (py - along * dy) ** 2);
  }
  return least;
}
