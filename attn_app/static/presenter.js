// Show one slide of presenter_slides.js at a time. React owns the page, so nothing is moved:
// elements get a data-present attribute, and presenter.css hides or places them by it.
const html = document.documentElement;
const TURNS = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1 };
// Beside the chart, in order of preference: columns of controls, and their type in pixels at 1280 x 720.
const FITS = [[1, 26], [1, 24], [1, 22], [1, 20], [2, 22], [2, 20], [2, 18], [3, 18], [3, 16], [3, 14], [3, 12]];
const CHART = { scale: 2.1, narrowest: 360, widest: 700 }; // its scale at 1280 x 720, and its width before that
let stage;

// Streamlit also runs a cleanup function when one update overtakes another, so there is none.
// The stage closes when its element has left the page.
export default function (component) {
  const { data, parentElement } = component;
  if (!parentElement.isConnected) return;
  if (stage?.owner !== parentElement) {
    stage?.close();
    stage = new Stage(parentElement, data.figure);
  }
  stage.update(component);
}

class Stage {
  constructor(owner, key) {
    Object.assign(this, { owner, key, index: 0, slides: [], marked: [], reported: {} });
    this.bar = add(document.querySelector('[data-testid="stApp"]'), "nav", { id: "presenter-bar" });
    this.buttons = {
      previous: add(this.bar, "button", { onclick: () => this.turn(-1) }),
      next: add(this.bar, "button", { onclick: () => this.turn(1) }),
    };
    this.place = add(this.bar, "span", { role: "status" });
    this.buttons.leave = add(this.bar, "button", { onclick: () => this.leave() });
    this.code = add(this.bar, "button", { id: "presenter-code", onclick: () => this.enlarge() });
    this.message = add(this.code, "span");
    this.image = add(this.code, "img", { hidden: true });

    this.listeners = new AbortController();
    const options = { capture: true, signal: this.listeners.signal };
    addEventListener("keydown", (event) => this.press(event), options);
    addEventListener("pointerdown", () => (this.usesTab = false), options);
    this.observer = new MutationObserver(() => (this.frame ??= requestAnimationFrame(() => this.draw())));
    this.observer.observe(document.querySelector('[data-testid="stMainBlockContainer"]'), { childList: true, subtree: true });
    this.timer = setInterval(() => this.draw(), 200); // nothing announces a new address
    html.classList.add("presenting");
  }

  update({ data, setStateValue }) {
    this.send = setStateValue;
    for (const [name, button] of Object.entries(this.buttons)) button.textContent = data.labels[name];
    this.message.textContent = data.message ?? "";
    this.image.alt = this.code.title = data.labels.enlarge;
    this.image.hidden = this.code.disabled = !data.image;
    if (data.image) this.image.src = data.image;
    else this.enlarge(false);
    this.code.dataset.address = data.address ?? "";
  }

  close() {
    this.listeners.abort();
    this.observer.disconnect();
    clearInterval(this.timer);
    cancelAnimationFrame(this.frame);
    this.mark(new Map());
    this.bar.remove();
    html.classList.remove("presenting");
  }

  leave() {
    switchPresenter(false, this.key); // from presenter_entry.js
    this.isLeaving = true;
    scrollToFigure(this.key);
  }

  enlarge(force) {
    this.code.classList.toggle("large", this.code.disabled ? false : force);
  }

  turn(step) {
    this.enlarge(false);
    if (!this.bar.contains(document.activeElement)) document.activeElement.blur(); // applies typed text
    this.key = this.slides[this.index + step]?.key ?? this.key;
    this.draw();
  }

  press(event) {
    const target = event.composedPath()[0];
    this.usesTab ||= event.key === "Tab";
    if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
    // Pills need the arrows only for someone who has no pointer. A clicker's keys always turn.
    const needsKeys = target.matches('input:not([type="checkbox"]), textarea, audio, [role="slider"], [role="option"]')
      || (this.usesTab && target.matches('[role="radio"]'));
    if (needsKeys && !event.key.startsWith("Page")) {
      if (event.key === "Escape") setTimeout(() => target.blur());
      return;
    }
    if (event.key in TURNS) this.turn(TURNS[event.key]);
    else if (event.key.toLowerCase() === "q") this.enlarge();
    else if (event.key !== "Escape") return;
    else if (this.code.matches(".large")) this.enlarge(false);
    else this.leave();
    event.preventDefault();
    event.stopPropagation();
  }

  draw() {
    this.frame = undefined;
    if (!this.owner.isConnected) return this.close();
    const root = document.querySelector('[data-testid="stMainBlockContainer"] > [data-testid="stVerticalBlock"]');
    const isSettled = document.querySelector('[data-test-script-state="notRunning"]') && !root.querySelector(testIds("Skeleton"));
    this.slides = slidesOf(root);
    // A control may replace a figure with another, which then takes its place.
    const found = this.slides.findIndex((slide) => slide.key === this.key);
    if (found >= 0) this.index = found;
    else if (isSettled) this.index = Math.max(0, Math.min(this.index, this.slides.length - 1));
    const slide = this.slides[this.index];
    if (!slide) return this.mark(new Map([[root, "root"]]));

    const roles = new Map([[slide.subject, "subject"], ...slide.controls.map((control) => [control, "control"])]);
    for (const element of [...roles.keys()]) {
      for (let up = element.parentElement; up !== root; up = up.parentElement) roles.set(up, "path");
    }
    this.mark(roles.set(root, "root"));
    this.fitControls(root, slide);
    if (slide.subject.matches(FIGURE)) fitChart(slide.subject);

    const place = `${this.index + 1} / ${this.slides.length} · ${root.querySelector("h1").textContent}`;
    if (this.place.textContent !== place) this.place.textContent = place;
    this.buttons.previous.disabled = this.index === 0;
    this.buttons.next.disabled = this.index === this.slides.length - 1;
    if (isSettled && !this.isLeaving) {
      this.key = slide.key;
      // A new figure will change the address, so that is reported afterwards.
      if (this.reported.figure !== slide.key) this.report("figure", slide.key);
      else if (this.reported.address !== location.href) this.report("address", location.href);
    }
  }

  report(name, value) {
    this.reported[name] = value;
    this.send(name, value);
  }

  mark(roles) {
    for (const element of this.marked) if (!roles.has(element)) delete element.dataset.present;
    for (const [element, role] of roles) if (element.dataset.present !== role) element.dataset.present = role;
    this.marked = [...roles.keys()];
  }

  // Take the first layout in which every control is on the screen.
  fitControls(root, slide) {
    const state = () => [slide.key, innerWidth, innerHeight, ...slide.controls.map((control) => control.offsetHeight)].join();
    if (this.fitted === state()) return;
    const fields = slide.controls.flatMap((control) => [...control.querySelectorAll('[role="combobox"]')]);
    for (const [columns, size] of FITS) {
      html.style.setProperty("--columns", slide.controls.length ? columns : 0);
      html.style.setProperty("--type", size);
      const overflows = root.scrollHeight > root.clientHeight || root.scrollWidth > root.clientWidth;
      const isCut = size > 20 && fields.some((field) => field.scrollWidth > field.clientWidth);
      if (!overflows && !isCut) break;
    }
    this.fitted = state();
  }
}

// Charts are laid out in pixels. Drawing one narrow and magnifying it enlarges all its type alike.
function fitChart(card) {
  const svg = card.querySelector("svg.marks");
  const set = (name, value) => card.style.setProperty(name, value);
  const holder = card.querySelector('[data-testid="stVegaLiteChart"]')?.closest(ELEMENT);
  if (!holder) return;
  const sliders = card.querySelector(".vega-bindings")?.offsetHeight ?? 0;
  const room = { width: holder.clientWidth, height: holder.clientHeight - sliders };
  const height = svg?.height.baseVal.value ?? 0;
  // A tall table cannot be magnified as much, so it may be wider. A picture would only grow taller.
  const usual = Math.max(CHART.narrowest, room.width / innerWidth * 1280 / CHART.scale);
  const filling = svg?.querySelector("image") ? 0 : Math.min(CHART.widest, (room.width * height) / room.height);
  set("--drawn-width", `${20 * Math.floor(Math.max(usual, filling) / 20)}px`);
  if (!height) return;
  const width = svg.width.baseVal.value;
  const scale = Math.min(room.width / width, room.height / height);
  set("--chart-width", `${width * scale}px`);
  set("--chart-height", `${height * scale}px`);
}

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}
