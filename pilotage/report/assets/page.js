// Thumbnails, sorting of tables, and the start of it all.
function thumbnail(study, animal, journey) {
  const ends = study.ends.get(animal.site), usable = journey.path !== null;
  const picture = svg("svg", { viewBox: "0 0 78 90", fill: "none", "stroke-linecap": "round", "stroke-linejoin": "round" });
  if (ends) {
    const box = boxOf([ends, ...outline(study, journey)]), scale = 64 / Math.max(box.width, box.height);
    const at = (path, i) => [39 + (path[i] - box.x) * scale, 46 - (path[i + 1] - box.y) * scale];
    const line = (path, stroke, width) => {
      const points = Array.from({ length: path.length / 2 }, (_, i) => at(path, 2 * i));
      return svg("path", { d: `M${points.join("L")}h0`, stroke, "stroke-width": width });
    };
    const runs = journey.trimmed.map((run) => study.paths[run]);
    picture.append(
      ...(usable ? [line(study.paths[journey.path], BLUE, 1)] : []),
      ...runs.map((run) => line(run, RED, run.length > 2 ? 1 : 7)),
      svg("path", { d: `M${at(ends, 0)}m0 -3l2.8 5h-5.6zM${at(ends, 2)}m-2 -2h4v4h-4z`, fill: INK }));
  }
  for (const { 0: run, index } of journey.bar.matchAll(/k+|t+/g)) {
    const size = 70 / journey.bar.length, fill = run[0] === "k" ? BLUE : "#f0a873";
    picture.append(svg("rect", { x: 4 + index * size, y: 83, width: run.length * size, height: 4, fill }));
  }
  const name = `${journey.release ?? "?"}${usable ? "" : " excluded"}`;
  picture.append(svg("text", { x: 4, y: 10, fill: usable ? GREY : INK }, name));
  return picture;
}

// Each animal's pictures are drawn when they are scrolled into view.
function buildThumbnails(root, study, show) {
  const waiting = new Map();
  const watcher = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      const animal = waiting.get(target);
      watcher.unobserve(target);
      animal.journeys.forEach((own, i) => target.children[i].append(thumbnail(study, animal, own)));
    }
  }, { root, rootMargin: "400px" });
  for (const animal of study.animals) {
    const strip = html("div", { class: "strip" }, ...animal.journeys.map((journey) => {
      const about = { title: describe(animal, journey), class: journey.path === null ? "excluded" : "" };
      return Object.assign(html("button", about), { onclick: () => show(animal, journey) });
    }));
    root.append(html("div", {}, html("h4", {}, animal.name), strip));
    waiting.set(strip, animal);
    watcher.observe(strip);
  }
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0], sign = heading.ariaSort === "ascending" ? -1 : 1;
  const numeric = heading.classList.contains("n");
  const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const rows = [...body.rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return { row, empty: !text, key: numeric ? Number(text.replaceAll(",", "").replace("inf", "Infinity")) : text };
  });
  rows.sort((a, b) => a.empty - b.empty || sign * compare(a.key, b.key));
  for (const other of heading.parentElement.children) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  body.replaceChildren(...rows.map(({ row }) => row));
}

for (const heading of document.querySelectorAll("th")) heading.onclick = () => sortBy(heading);
for (const script of document.querySelectorAll("article > script")) {
  const study = readStudy(script), chapter = script.parentElement;
  const show = buildMap(chapter.querySelector(".atlas"), study);
  buildThumbnails(chapter.querySelector(".thumbnails"), study, show);
}
