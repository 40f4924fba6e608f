// Draws what the server sends, and sends back orders. Text from the server is only ever text.

// Okabe and Ito's palette, which colour-blind readers can tell apart.
const INKS = ["#e69f00", "#56b4e9", "#1fbf92", "#f0e442", "#e58fbe", "#ff7a33"];
const DIM = "#9aa4b0", LINE = "#2c333d", LOST = "#ff827255";
const TRACE = 150; // frames across a confidence trace
const CLICK = 5; // screen pixels: a shorter drag is a click
const CARD_PERIOD = 100; // milliseconds: cards are redrawn less often than the video
const MESSAGE_PERIOD = 6000;

const $ = (id) => document.getElementById(id);
const video = $("video"), cards = new Map();
const socket = new WebSocket(new URL(`socket${location.search}`, location).href.replace("http", "ws"));
let state, picture, drag, cardsDue, messageTimer, undrawn = 0, closed = false;

const send = (order) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(order));
const ink = (target) => INKS[(target.number - 1) % INKS.length];

socket.binaryType = "arraybuffer";
socket.onopen = () => send({ do: "next" });
socket.onclose = () => {
  closed = true;
  for (const control of document.querySelectorAll("button, select")) control.disabled = true;
  say("");
};
socket.onmessage = async ({ data }) => {
  if (typeof data === "string") return say(JSON.parse(data).message);
  const bytes = new Uint8Array(data), split = bytes.indexOf(10);
  const facts = JSON.parse(new TextDecoder().decode(bytes.subarray(0, split)));
  const bitmap = await createImageBitmap(new Blob([bytes.subarray(split + 1)]));
  if (!state) describe(facts);
  picture?.close();
  [state, picture] = [facts, bitmap];
  // One picture may be made while another is drawn. A hidden tab draws none, so it stops asking.
  if (undrawn++) return;
  send({ do: "next" });
  requestAnimationFrame(() => {
    if (undrawn > 1) send({ do: "next" });
    undrawn = 0;
    drawVideo();
    showStatus();
    cardsDue ??= setTimeout(showCards, CARD_PERIOD);
  });
};

function say(text) {
  clearTimeout(messageTimer);
  messageTimer = text ? setTimeout(say, MESSAGE_PERIOD, "") : undefined;
  $("message").textContent = text || (closed ? "bandtrack has stopped." : state?.ended ?? "");
}

function describe({ name, label, shape: [height, width, bands], wavelengths }) {
  $("source").textContent = `${name} · ${width}×${height}×${bands} · ${label}`;
  $("band").add(new Option(bands === 3 ? "Colour" : bands === 1 ? "Grey" : "False colour", ""));
  for (let band = 0; band < bands && bands > 1; band++) {
    const centre = wavelengths ? ` · ${Math.round(wavelengths[band])} nm` : "";
    $("band").add(new Option(`Band ${band}${centre}`, band));
  }
  video.style.aspectRatio = `${width} / ${height}`;
  video.style.maxWidth = `max(240px, (100vh - 170px) * ${width / height})`;
}

function showStatus() {
  const parts = [`frame ${state.frame}`];
  if (state.rate) parts.push(`${state.rate.toFixed(0)} frames/s`);
  if (state.rate && state.targets.length) parts.push(`${(1000 * state.delay).toFixed(1)} ms to box`);
  if (state.dropped) parts.push(`${state.dropped} dropped`);
  $("status").textContent = parts.join(" · ");
  $("pause").textContent = state.paused ? "Play" : "Pause";
  $("pause").disabled = $("step").disabled = closed || state.ended !== null;
  if (state.ended && !messageTimer) say("");
}

// A cleared context in CSS pixels, with the canvas's width and height.
function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const size = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return [pen, width, height];
}

function drawVideo() {
  if (!state) return;
  const [pen, width, height] = surface(video), zoom = width / state.shape[1];
  pen.imageSmoothingEnabled = zoom < 1;
  pen.drawImage(picture, 0, 0, width, height);
  pen.font = "bold 13px system-ui, sans-serif";
  const outline = (box, colour, dashed, label) => {
    const [x, y, w, h] = box.map((value) => value * zoom);
    pen.setLineDash(dashed ? [6, 5] : []);
    for (const [style, line] of [["#000", 4], [colour, 2]]) {
      [pen.strokeStyle, pen.lineWidth] = [style, line];
      pen.strokeRect(x, y, w, h);
    }
    if (!label) return;
    const [left, top] = [Math.max(x - 1, 0), Math.max(y - 18, 0)];
    pen.fillStyle = colour;
    pen.fillRect(left, top, pen.measureText(label).width + 8, 17);
    pen.fillStyle = "#000";
    pen.fillText(label, left + 4, top + 13);
  };
  for (const one of state.targets) {
    outline(one.box, ink(one), !one.found, `${one.number}${one.found ? "" : " lost"}`);
  }
  if (drag) outline(dragged(), "#fff", true);
}

function showCards() {
  cardsDue = undefined;
  for (const [number, card] of cards) {
    if (!state.targets.some((one) => one.number === number)) cards.delete(number), card.remove();
  }
  for (const target of state.targets) {
    const card = cards.get(target.number) ?? newCard(target), part = (name) => card.querySelector(name);
    card.classList.toggle("lost", !target.found);
    part(".state").textContent = target.found ? "found" : "lost";
    part(".box").textContent = target.box.map(Math.round).join(", ");
    part(".confidence").textContent = target.confidence.toFixed(2);
    part(".bands").textContent = `▲ bands ${target.bands.join(", ")}`;
    drawTrace(part(".trace"), target);
    drawSpectrum(part(".spectrum"), target);
  }
}

function newCard(target) {
  const card = $("card").content.firstElementChild.cloneNode(true);
  card.style.setProperty("--ink", ink(target));
  card.querySelector(".name").textContent = `Target ${target.number}`;
  card.querySelector(".remove").onclick = () => send({ do: "remove", target: target.number });
  cards.set(target.number, card);
  return $("targets").appendChild(card);
}

function line(pen, points, colour, dashes = []) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  [pen.strokeStyle, pen.lineWidth] = [colour, 1.5];
  pen.setLineDash(dashes);
  pen.stroke();
}

function drawTrace(canvas, target) {
  const [pen, width, height] = surface(canvas), pitch = width / (TRACE - 1);
  const x = (index) => width - (target.trace.length - 1 - index) * pitch;
  const y = (value) => 2 + (1 - value) * (height - 4);
  pen.fillStyle = LOST;
  for (const index of target.lost) pen.fillRect(x(index) - pitch, 0, pitch, height);
  for (const level of [0, 1]) line(pen, [[0, y(level)], [width, y(level)]], LINE);
  line(pen, target.trace.map((value, index) => [x(index), y(value)]), ink(target));
}

function drawSpectrum(canvas, target) {
  const [pen, width, height] = surface(canvas), floor = height - 16;
  const places = state.wavelengths ?? target.spectrum.map((_, band) => band);
  const values = [...target.spectrum, ...target.surround].filter((value) => value !== null);
  const scale = (all, from, to) => {
    const low = Math.min(...all), span = Math.max(...all) - low;
    return (value) => from + (span ? (value - low) / span : 0.5) * (to - from);
  };
  const x = scale(places, 6, width - 6), y = scale([0, ...values], floor, 5);
  const points = (spectrum) => spectrum
    .flatMap((value, band) => (value === null ? [] : [[x(places[band]), y(value)]]))
    .sort((one, other) => one[0] - other[0]);
  line(pen, [[0, floor], [width, floor]], LINE);
  pen.font = "11px system-ui, sans-serif";
  pen.fillStyle = ink(target);
  pen.textAlign = "center";
  for (const band of target.bands) {
    line(pen, [[x(places[band]), 0], [x(places[band]), floor]], LINE);
    pen.fillText("▲", x(places[band]), floor + 1);
  }
  for (const [spectrum, colour, dashes] of [[target.surround, DIM, [4, 3]], [target.spectrum, ink(target)]]) {
    const drawn = points(spectrum);
    // One band is a level, not a curve.
    line(pen, drawn.length === 1 ? [[0, drawn[0][1]], [width, drawn[0][1]]] : drawn, colour, dashes);
  }
  const label = (place) => (state.wavelengths ? `${Math.round(place)} nm` : `band ${place}`);
  pen.fillStyle = DIM;
  pen.textAlign = "left";
  pen.fillText(label(Math.min(...places)), 0, height - 2);
  pen.textAlign = "right";
  pen.fillText(label(Math.max(...places)), width, height - 2);
}

// Where the pointer is, in the frame's pixels.
function pointer(event) {
  const { left, top, width, height } = video.getBoundingClientRect(), [rows, columns] = state.shape;
  const within = (share) => Math.min(Math.max(share, 0), 1);
  return [within((event.clientX - left) / width) * columns, within((event.clientY - top) / height) * rows];
}

function dragged() {
  const [[x0, y0], [x1, y1]] = [drag.from, drag.to];
  return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
}

// The smallest target under a point, so that one within another can be picked.
function targetAt([px, py]) {
  return state.targets
    .filter(({ box: [x, y, w, h] }) => x <= px && px <= x + w && y <= py && py <= y + h)
    .sort((one, other) => one.box[2] * one.box[3] - other.box[2] * other.box[3])[0];
}

video.onpointerdown = (event) => {
  if (!state || event.button) return;
  video.setPointerCapture(event.pointerId);
  drag = { from: pointer(event), to: pointer(event), on: targetAt(pointer(event)) };
};
video.onpointermove = (event) => {
  if (!drag) return;
  drag.to = pointer(event);
  drawVideo();
};
video.onpointerup = () => {
  if (!drag) return;
  const box = dragged(), zoom = video.clientWidth / state.shape[1];
  if (Math.max(box[2], box[3]) * zoom >= CLICK) send({ do: "add", box });
  else if (drag.on) send({ do: "remove", target: drag.on.number });
  video.onpointercancel();
};
video.onpointercancel = () => {
  drag = undefined;
  drawVideo();
};

$("pause").onclick = () => send({ do: state?.paused ? "play" : "pause" });
$("step").onclick = () => send({ do: "step" });
$("band").onchange = ({ target: { value } }) => send({ do: "show", band: value ? Number(value) : null });
$("save").onclick = () => {
  send({ do: "save" });
  Object.assign(document.createElement("a"), { href: `results${location.search}`, download: "" }).click();
};
onkeydown = (event) => {
  const button = { " ": "pause", ArrowRight: "step" }[event.key];
  if (!button || event.target.matches("select") || (button === "pause" && event.target.matches("button"))) return;
  event.preventDefault();
  $(button).click();
};
onresize = () => state && (drawVideo(), showCards());
