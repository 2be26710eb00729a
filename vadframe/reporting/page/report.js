"use strict";
// Users' names reach the page through textContent only.

const CLIPS_AT_A_TIME = 40;
const THRESHOLD = 50; // Heights run from 0 to 100.

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  return Object.assign(element, { className, textContent: text });
}

function addShape(parent, tag, attributes) {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return shape;
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const within = (spans, frame) => spans.find(([start, stop]) => start <= frame && frame < stop);
const count = (number) => number.toLocaleString("en");
const figure = (number) => number.toLocaleString("en", { maximumSignificantDigits: 4 });

function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  const parts = [Math.floor(tenths / 600) % 60, ((tenths % 600) / 10).toFixed(1).padStart(4, "0")];
  if (tenths < 36000) return parts.join(":");
  return [Math.floor(tenths / 36000), String(parts[0]).padStart(2, "0"), parts[1]].join(":");
}

function drawLane(track, clip, lane, method) {
  const holder = add(track, "div", "lane");
  holder.style.color = method.colour;
  const view = { viewBox: `0 -6 ${clip.frames} 108`, preserveAspectRatio: "none" };
  const svg = addShape(holder, "svg", view);
  const path = (name, d) => addShape(svg, "path", { class: name, d });
  const bands = (spans) => spans.map(([start, stop]) => `M${start} -6H${stop}V102H${start}Z`).join("");
  const line = (heights) => {
    const points = heights.map((height, at) => `${(at + 0.5) * clip.step} ${100 - height}`);
    return `0 ${100 - heights[0]}L${points.join("L")}H${clip.frames}`;
  };
  path("truth", bands(clip.truth));
  path("ignored", bands(clip.ignored));
  if (lane.threshold !== null) {
    const above = lane.heights.map((height) => Math.max(height, THRESHOLD));
    path("excess", `M0 ${THRESHOLD}L${line(above)}V${THRESHOLD}Z`);
    path("threshold", `M0 ${THRESHOLD}H${clip.frames}`);
  }
  path("score", `M${line(lane.heights)}`);
  add(holder, "span", "", method.name);
}

const isAlarm = (lane, point) => lane.threshold !== null && lane.heights[point] > THRESHOLD;

const ORDERS = {
  name: () => 0,
  peak: (clip) => Math.max(...clip.lanes.map((lane) => Math.max(...lane.heights))),
  errors(clip) {
    const wrong = (lane) =>
      lane.heights.filter((height, at) => height > THRESHOLD !== !!within(clip.truth, at * clip.step));
    return clip.step * clip.lanes.flatMap(wrong).length;
  },
};

class Explorer {
  constructor(section) {
    this.find = (selector) => section.querySelector(selector);
    Object.assign(this, JSON.parse(this.find("script").textContent));
    this.cards = new Map();
    this.limit = CLIPS_AT_A_TIME;
    this.cursor = add(section, "i", "cursor");
    section.style.setProperty("--lane", `${clamp(200 / this.methods.length, 36, 64)}px`);
    this.find(".controls")?.addEventListener("input", () => this.list());
    this.find(".screen img").onload = ({ target }) =>
      target.style.setProperty("--aspect", target.naturalWidth / target.naturalHeight);
    this.find(".play").onclick = () => (this.timer ? this.pause() : this.play());
    this.find(".rest").onclick = () => {
      this.limit *= 3;
      this.list();
    };
    this.list();
    const [first] = this.clips;
    const heights = first.lanes[0].heights;
    this.show(first, heights.indexOf(Math.max(...heights)) * first.step);
  }

  list() {
    const wanted = this.find("input")?.value.toLowerCase() ?? "";
    const rank = ORDERS[this.find("select")?.value ?? "name"];
    const found = this.clips
      .filter((clip) => clip.name.toLowerCase().includes(wanted))
      .map((clip) => [rank(clip), clip])
      .sort((a, b) => b[0] - a[0]);
    const shown = found.slice(0, this.limit).map(([, clip]) => this.card(clip));
    this.find(".clips").replaceChildren(...shown);
    const left = found.length - shown.length;
    Object.assign(this.find(".rest"), { hidden: !left, textContent: `Show more (${count(left)} left)` });
  }

  card(clip) {
    if (this.cards.has(clip)) return this.cards.get(clip);
    const card = add(this.find(".clips"), "div", "clip card");
    add(add(card, "h3", "", clip.name), "span", "", `${count(clip.frames)} frame${clip.frames > 1 ? "s" : ""}`);
    if (clip.notes.length) {
      const notes = add(card, "ul", "notes");
      for (const note of clip.notes) add(notes, "li", "", note);
    }
    const track = add(card, "div", "track");
    Object.assign(track, { tabIndex: 0, role: "slider", ariaLabel: `Frame of ${clip.name}` });
    Object.assign(track, { ariaValueMin: 0, ariaValueMax: clip.frames - 1, ariaValueNow: 0 });
    clip.lanes.forEach((lane, nth) => drawLane(track, clip, lane, this.methods[nth]));
    const axis = add(card, "div", "axis");
    for (const part of [0, 0.25, 0.5, 0.75, 1]) {
      const frame = Math.round(part * (clip.frames - 1));
      add(axis, "span", "", clip.times ? clock(clip.times[Math.floor(frame / clip.step)]) : count(frame));
    }
    const point = (event) => {
      const { left, width } = track.getBoundingClientRect();
      this.choose(clip, Math.floor(((event.clientX - left) / width) * clip.frames));
    };
    track.onclick = point;
    track.onpointermove = (event) => event.buttons && point(event);
    track.onkeydown = (event) => {
      const move = { ArrowLeft: -clip.step, ArrowRight: clip.step, Home: -Infinity, End: Infinity }[event.key];
      if (!move) return;
      event.preventDefault();
      this.choose(clip, Number(track.ariaValueNow) + move * (event.shiftKey ? 10 : 1));
    };
    this.cards.set(clip, card);
    return card;
  }

  choose(clip, frame) {
    this.pause();
    this.show(clip, clamp(frame, 0, clip.frames - 1));
  }

  jump(name, frame) {
    const clip = this.clips.find((each) => each.name === name);
    if (!clip) return;
    if (!this.card(clip).isConnected) this.find(".clips").append(this.card(clip));
    this.choose(clip, frame);
    this.card(clip).scrollIntoView({ block: "start" });
    this.card(clip).querySelector(".track").focus({ preventScroll: true });
  }

  play() {
    const { clip } = this;
    const later = clip.pictures.filter((picture) => picture.frame > this.frame);
    const queue = later.length ? later : [...clip.pictures];
    const next = () => (queue.length ? this.show(clip, queue.shift().frame) : this.pause());
    this.timer = setInterval(next, clamp((60 * clip.frames) / clip.pictures.length, 100, 250));
    Object.assign(this.find(".play"), { textContent: "❚❚", ariaLabel: "Pause" });
  }

  pause() {
    this.timer = clearInterval(this.timer);
    Object.assign(this.find(".play"), { textContent: "▶", ariaLabel: "Play" });
  }

  show(clip, frame) {
    this.cards.get(this.clip)?.classList.remove("chosen");
    Object.assign(this, { clip, frame });
    const card = this.card(clip);
    card.classList.add("chosen");
    card.querySelector(".track").appendChild(this.cursor).parentNode.ariaValueNow = frame;
    this.cursor.style.left = `${(100 * (frame + 0.5)) / clip.frames}%`;

    const away = (picture) => Math.abs(picture.frame - frame);
    const picture = clip.pictures.reduce((a, b) => (away(b) < away(a) ? b : a), clip.pictures[0]);
    this.showPicture(clip, picture);
    this.showPlace(clip, frame, picture);
    this.showScores(clip, frame);
  }

  showPicture(clip, picture) {
    for (const part of [".screen", ".play", ".hint"]) this.find(part).hidden = !picture;
    if (!picture) return;
    this.find(".screen img").src = picture.src;
    const boxes = this.find(".boxes");
    boxes.replaceChildren();
    picture.boxes.forEach((corners, nth) => {
      const [x0, y0, x1, y1] = (corners ?? []).map((edge) => edge / 10);
      if (!(x1 > x0)) return;
      const alarm = isAlarm(clip.lanes[nth], Math.floor(picture.frame / clip.step));
      const room = 2 + 2 * (nth % 4); // Methods that agree do not hide each other.
      Object.assign(add(boxes, "i", alarm ? "" : "quiet").style, {
        color: this.methods[nth].colour,
        left: `${x0}%`, top: `${y0}%`, width: `${x1 - x0}%`, height: `${y1 - y0}%`,
        padding: `${room}px`, margin: `${-room - 2}px`,
      });
    });
  }

  showPlace(clip, frame, picture) {
    const facts = [];
    if (clip.times) facts.push(clock(clip.times[Math.floor(frame / clip.step)]));
    if (within(clip.ignored, frame)) facts.push("left out of evaluation");
    else if (clip.labelled) facts.push(`labelled ${within(clip.truth, frame) ? "anomalous" : "normal"}`);
    if (picture && picture.frame !== frame) facts.push(`picture of frame ${count(picture.frame)}`);
    if (clip.step > 1) facts.push(`highest scores of ${count(clip.step)} frames`);
    this.find(".where b").textContent = `${clip.name}, frame ${count(frame)}`;
    this.find(".where span").textContent = facts.join(" · ");
    this.find(".hint code").textContent = `vadframe report DIR --frame=${clip.typed}:${frame}`;
  }

  showScores(clip, frame) {
    const point = Math.floor(frame / clip.step);
    const list = this.find(".readout ul");
    list.replaceChildren();
    clip.lanes.forEach((lane, nth) => {
      const item = add(list, "li");
      const limit = lane.threshold === null ? "" : `, threshold ${figure(lane.threshold)}`;
      add(item, "span", "", figure(lane.scores[point]) + limit);
      add(item, "i", "swatch").style.background = this.methods[nth].colour;
      add(item, "b", "", this.methods[nth].name);
      if (isAlarm(lane, point)) add(item, "mark", "", "alarm");
      const [, , why, peak] = within(lane.events, frame) ?? [];
      if (why) add(item, "q", "", peak === frame ? why : `at its peak: ${why}`);
    });
  }
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const rising = heading.ariaSort ? heading.ariaSort === "descending" : heading.matches(".text");
  for (const other of heading.parentNode.children) other.ariaSort = null;
  heading.ariaSort = rising ? "ascending" : "descending";
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const value = (row) => parseFloat(text(row).replace("[", ""));
  const compare = (a, b) => value(a) - value(b) || text(a).localeCompare(text(b), "en", { numeric: true });
  body.append(...[...body.rows].sort((a, b) => !text(a) - !text(b) || (rising ? 1 : -1) * compare(a, b)));
}

const studies = [...document.querySelectorAll(".study")];
const tabs = [...document.querySelectorAll("[role=tab]")];
const explorers = studies.map((study) => new Explorer(study.querySelector(".timelines")));
const dialog = document.querySelector("dialog");

document.addEventListener("click", ({ target }) => {
  if (dialog.open) {
    dialog.close();
  } else if (target.matches(".zoom")) {
    Object.assign(dialog.firstChild, { src: target.src, alt: target.alt });
    dialog.showModal();
  } else if (target.matches(".sortable th")) {
    sortBy(target);
  } else if (target.matches("[data-clip]")) {
    explorers[studies.indexOf(target.closest(".study"))].jump(target.dataset.clip, Number(target.dataset.frame));
  } else if (tabs.includes(target)) {
    tabs.forEach((tab, nth) => {
      tab.ariaSelected = tab === target;
      studies[nth].hidden = tab !== target;
    });
  }
});
