// The part of the plane that a map shows: panning, zooming, the scale bar and background tiles.
class Viewport {
  x = 0; y = 0; scale = 1; // the centre, and pixels to a unit
  tiles = null; // the address of the tiles while they are shown
  #images = new Map(); #painted = null; #cost = 0; #frame = 0; #timer = 0;

  // `paint(context)` draws the marks; `point(x, y, clicked)` hears of the pointer, in pixels.
  constructor(element, study, paint, point) {
    Object.assign(this, { element, study, paint });
    this.#listen(point);
    this.#measure();
    new ResizeObserver(() => this.#measure() && this.redraw()).observe(element);
  }

  left = (x) => (x - this.x) * this.scale + this.width / 2;
  top = (y) => (this.y - y) * this.scale + this.height / 2;
  place = (left, top) =>
    [this.x + (left - this.width / 2) / this.scale, this.y - (top - this.height / 2) / this.scale];

  fit({ x, y, width, height }) {
    Object.assign(this, { x, y, scale: 0.88 * Math.min(this.width / width, this.height / height) });
    this.redraw();
  }

  pan(right, down) {
    [this.x, this.y] = this.place(this.width / 2 - right, this.height / 2 - down);
    this.#moved();
  }

  zoom(factor, left = this.width / 2, top = this.height / 2) {
    const [x, y] = this.place(left, top), world = 4e7 / this.study.unit;
    this.scale = Math.min(Math.max(this.scale * factor, 200 / world), 8);
    this.pan(left - this.left(x), top - this.top(y));
  }

  redraw() {
    this.#painted = null;
    this.#moved();
  }

  #measure() {
    const { clientWidth: width, clientHeight: height } = this.element;
    const changed = width !== this.width || height !== this.height;
    Object.assign(this, { width, height });
    return changed;
  }

  #moved() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#drawScale();
      this.#drawTiles();
      this.#drawMarks();
    });
  }

  #context(name) {
    const canvas = this.element.querySelector(name), context = canvas.getContext("2d");
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    canvas.style.transform = "";
    context.scale(devicePixelRatio, devicePixelRatio);
    return context;
  }

  // A scene that is slow to paint slides as a picture, and is painted again once the map rests.
  #drawMarks() {
    clearTimeout(this.#timer);
    if (this.#painted && this.#cost > 25) {
      const { corner, scale } = this.#painted;
      this.element.querySelector(".marks").style.transform =
        `translate(${this.left(corner[0])}px, ${this.top(corner[1])}px) scale(${this.scale / scale})`;
      this.#timer = setTimeout(() => this.redraw(), 200);
      return;
    }
    const began = performance.now(), context = this.#context(".marks");
    this.paint(context);
    this.#painted = { corner: this.place(0, 0), scale: this.scale };
    setTimeout(() => (this.#cost = performance.now() - began)); // after the browser has drawn it
  }

  #drawScale() {
    const perPixel = groundMetres(this.study, this.y) / this.scale;
    const metres = roundDown(140 * perPixel || 1), bar = this.element.querySelector(".scale");
    const [size, unit] = metres >= 1000 ? [1000, "km"] : metres >= 1 ? [1, "m"] : [0.01, "cm"];
    bar.style.width = `${metres / perPixel}px`;
    bar.textContent = `${Number((metres / size).toPrecision(1))} ${unit}`;
  }

  #drawTiles() {
    const context = this.#context(".tiles"), { radius, origin, unit } = this.study;
    if (!this.tiles) return;
    const half = Math.PI * radius, pixels = ((2 * half) / unit) * this.scale;
    const z = Math.max(0, Math.min(19, Math.round(Math.log2(pixels / 256)))), count = 2 ** z;
    const size = pixels / count;
    const west = this.left((-half - origin[0]) / unit), north = this.top((half - origin[1]) / unit);
    if (this.#images.size > 400) this.#images.clear();
    for (let row = Math.max(0, Math.floor(-north / size)); row < count; row++) {
      if (north + row * size > this.height) break;
      for (let column = Math.floor(-west / size); west + column * size < this.width; column++) {
        const parts = { z, x: ((column % count) + count) % count, y: row, s: "a", r: "" };
        const image = this.#image(this.tiles.replace(/\{([zxysr])\}/g, (_, name) => parts[name]));
        if (!image.naturalWidth) continue;
        context.drawImage(image, west + column * size, north + row * size, size + 0.5, size + 0.5);
      }
    }
  }

  #image(src) {
    if (!this.#images.has(src)) {
      this.#images.set(src, Object.assign(new Image(), { onload: () => this.#drawTiles(), src }));
    }
    return this.#images.get(src);
  }

  #listen(point) {
    const { element } = this, fingers = new Map();
    let travelled = 0;
    const on = (name, listener) => element.addEventListener(name, listener, { passive: false });
    const where = (event) => {
      const { left, top } = element.getBoundingClientRect();
      return [event.clientX - left - element.clientLeft, event.clientY - top - element.clientTop];
    };
    on("pointerdown", (event) => {
      if (event.target !== element || event.button) return;
      element.setPointerCapture(event.pointerId);
      fingers.set(event.pointerId, where(event));
      travelled = 0;
    });
    on("pointermove", (event) => {
      const [x, y] = where(event), before = fingers.get(event.pointerId);
      if (!before) return point(x, y, false);
      const other = [...fingers.values()].find((finger) => finger !== before);
      const gap = ([left, top]) => Math.hypot(left - other[0], top - other[1]) || 1;
      if (other) this.zoom(gap([x, y]) / gap(before), ...other);
      else this.pan(x - before[0], y - before[1]);
      travelled += Math.hypot(x - before[0], y - before[1]);
      fingers.set(event.pointerId, [x, y]);
      point(null);
    });
    on("pointerup", (event) => {
      if (fingers.delete(event.pointerId) && travelled < 4) point(...where(event), true);
    });
    on("pointercancel", (event) => fingers.delete(event.pointerId));
    on("pointerleave", (event) => event.pointerType === "touch" || point(null));
    on("wheel", (event) => {
      event.preventDefault();
      point(null);
      this.zoom(2 ** (-event.deltaY / (event.deltaMode ? 8 : 300)), ...where(event));
    });
    on("keydown", (event) => {
      const step = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };
      const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
      if (event.ctrlKey || event.metaKey || !(factor || step[event.key])) return;
      event.preventDefault();
      if (factor) this.zoom(factor);
      else this.pan(...step[event.key]);
    });
  }
}
