// The map's controls. Returns a function that shows one journey of one animal.
function buildMap(root, study) {
  const find = (selector) => root.querySelector(selector), named = (name) => find(`[name=${name}]`);
  const animals = study.animals.filter((animal) => study.ends.has(animal.site));
  const releases = [...new Set(animals.flatMap((animal) =>
    [...animal.journeys, ...(animal.forecasts ?? [])].map((own) => own.release)))]
    .filter((release) => release !== null).sort((a, b) => a - b);
  const [first, last] = [releases[0], releases.at(-1)];
  const colour = (release) => study.colours[
    Math.round((last > first ? (release - first) / (last - first) : 1) * (study.colours.length - 1))];
  const served = location.protocol !== "file:" && study.radius;
  const tiles = served && JSON.parse(document.querySelector("meta[name=tiles]").content || "null");
  const [select, from, to, tip] = [named("animal"), named("from"), named("to"), find(".tip")];
  const layers = new Set();
  let scene;

  const view = new Viewport(find(".map"), study, (context) => paint(context, study, scene, view), point);

  const sites = [...study.ends.keys()].filter((site) => animals.some((a) => a.site === site));
  const choices = [
    ["All animals", animals],
    ...(sites.length > 1 ? sites : []).map((site) =>
      [`All at ${site}`, animals.filter((animal) => animal.site === site)]),
    ...animals.map((animal) => [animal.name, [animal]]),
  ];
  select.append(...choices.map(([name], i) => html("option", { value: i }, name)));
  for (const slider of [from, to]) slider.max = releases.length - 1;
  const any = (name) => animals.some((animal) => name in animal);
  [from.value, to.value] = [any("forecasts") ? Math.max(0, to.max - 2) : 0, to.max];

  for (const [name, swatch, present] of [
    ["Journeys", study.colours[14], true], ["Trimmed", RED, true], ["Forecast", PINK, any("forecasts")],
    ["Route", INK, any("route")], ["Corridor", "#b4d3e8", any("route")],
    ["Waypoints", RED, any("waypoints")], ["Underlay", "#aaa", study.underlay.length],
    ["Tiles", "#cfe0c3", tiles],
  ]) {
    if (!present) continue;
    const box = html("input", { type: "checkbox", name });
    box.checked = name !== "Trimmed";
    box.onchange = () => update(false);
    find(".layers").append(html("label", {}, box, html("i", { style: `background:${swatch}` }), name));
  }
  const [low, high] = root.querySelectorAll(".ramp span");
  [low.textContent, high.textContent] = [`Release ${first}`, last];
  find(".ramp i").style.background = `linear-gradient(to right, ${study.colours})`;
  find(".offline").hidden = Boolean(tiles) || !study.radius;

  // The frame leaves out the widest twentieth of many journeys, unless it is to be `whole`.
  function update(refit, whole = false) {
    const shown = choices[select.value][1], [lowest, highest] = [releases[from.value], releases[to.value]];
    const within = ({ release }) => release !== null && release >= lowest && release <= highest;
    layers.clear();
    for (const box of root.querySelectorAll(".layers :checked")) layers.add(box.name);
    scene = {
      layers,
      colour,
      animals: shown,
      ends: [...study.ends].filter(([site]) => shown.some((animal) => animal.site === site)),
      journeys: shown.flatMap((animal) => animal.journeys.filter(within).map((own) => [animal, own]))
        .sort((a, b) => a[1].release - b[1].release),
      forecasts: shown.map((animal) => animal.forecasts?.findLast(within)?.draws ?? []),
    };
    find("output").textContent = lowest === highest ? lowest : `${lowest}–${highest}`;
    view.tiles = layers.has("Tiles") ? tiles.address : null;
    find(".credit").textContent = view.tiles ? tiles.credit : "";
    if (!refit) return view.redraw();
    const framed = scene.journeys.filter(([, own]) => own.path !== null || layers.has("Trimmed"));
    const sized = framed.map(([, own]) => outline(study, own)).filter((paths) => paths.length)
      .map((paths) => ({ paths, ...boxOf(paths) })).sort((a, b) => a.width + a.height - b.width - b.height);
    if (!whole && shown.length > 1) sized.length -= Math.floor(sized.length / 20);
    view.fit(boxOf([...scene.ends.map(([, path]) => path), ...sized.flatMap(({ paths }) => paths)]));
    find(".animal").replaceChildren(...(shown.length === 1 ? portrait(shown[0]) : []));
  }

  function choose(animal) {
    select.value = choices.findLastIndex(([, shown]) => shown[0] === animal);
    update(true);
  }

  function point(left, top, clicked) {
    const found = left !== null && pick(study, scene, ...view.place(left, top), 8 / view.scale);
    if (clicked && found?.animal && scene.animals.length > 1) {
      tip.hidden = true;
      return choose(found.animal);
    }
    tip.hidden = !found;
    view.element.style.cursor = found ? "pointer" : "";
    if (!found) return;
    tip.textContent = found.text;
    const beside = (at, size, room) => `${Math.max(0, at + 14 + size > room ? at - 14 - size : at + 14)}px`;
    tip.style.left = beside(left, tip.offsetWidth, view.width);
    tip.style.top = beside(top, tip.offsetHeight, view.height);
  }

  const step = (by) => () => {
    select.value = (Number(select.value) + by + choices.length) % choices.length;
    update(true);
  };
  select.onchange = () => update(true);
  named("fit").onclick = () => update(true, true);
  named("previous").onclick = step(-1);
  named("next").onclick = step(1);
  named("in").onclick = () => view.zoom(2);
  named("out").onclick = () => view.zoom(0.5);
  from.oninput = () => ((to.value = Math.max(from.value, to.value)), update(false));
  to.oninput = () => ((from.value = Math.min(from.value, to.value)), update(false));
  update(true);

  return (animal, journey) => {
    if (!animals.includes(animal) || journey.release === null) return;
    from.value = to.value = releases.indexOf(journey.release);
    named("Journeys").checked = named("Trimmed").checked = true;
    choose(animal);
    root.scrollIntoView();
  };
}

// What is known of one animal, under the map.
function portrait({ name, about, learning, trace }) {
  const parts = about ? [html("p", {}, html("b", {}, name), `: ${about}`)] : [];
  if (learning?.[0].length) {
    const [release, gain, mig] = learning;
    parts.push(chart("Release", "Route gain (bits)", release, gain), chart("Release", "MIG (bits)", release, mig));
  }
  if (trace?.[0].length) {
    const [step, logFactor, kept] = trace;
    parts.push(chart("Candidate waypoint (filled: kept)", "Log Bayes factor (nats)", step, logFactor, (i) => !kept[i]));
  }
  return parts;
}
