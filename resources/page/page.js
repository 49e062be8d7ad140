// Shows the slides. Every picture and number in them was made by gdviz, which also escaped their HTML.

const byId = id => document.getElementById(id);
const sources = [...document.querySelectorAll('script[type="application/gzip"]')];
const opened = [];
let slide, number = 0, timer = null;

async function unpack(source) {
  const bytes = Uint8Array.from(atob(source.textContent), letter => letter.charCodeAt(0));
  const pool = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
  const root = pool.at(-1), images = new Map(), loading = [...document.fonts].map(font => font.load());
  for (const entry of pool) {
    if (entry[0] !== "image" || images.has(entry[1])) continue;
    const image = new Image();
    images.set(entry[1], image);
    loading.push(new Promise(done => Object.assign(image, {onload: done, onerror: done, src: pool[entry[1]]})));
  }
  await Promise.allSettled(loading);
  // A step of Infinity rests at the end, wherever the slider moves that to.
  return {...root, pool, images, value: root.slider?.own ?? 0, step: root.step ?? Infinity, hidden: new Set()};
}

const variant = () => (slide.variants[slide.value].fault ? slide.variants[slide.slider.own] : slide.variants[slide.value]);
const place = () => Math.max(0, variant().stops.findLastIndex(([step]) => step <= slide.step));
const lastPlace = () => variant().stops.length - 1;
const isQuestion = () => !lastPlace() && number < sources.length - 1;
const counted = step => step.toLocaleString("en");

function setRange(input, value, max, text) {
  Object.assign(input, {max, value});
  input.style.setProperty("--share", `${(100 * value) / (max || 1)}%`);
  input.setAttribute("aria-valuetext", text);
}

function refresh() {
  const {stops, runs} = variant(), [step, pictures, numbers] = stops[place()];
  const fault = slide.variants[slide.value].fault ?? "";
  byId("fault").textContent = fault;
  byId("tiles").style.visibility = byId("runs").style.visibility = fault ? "hidden" : "";
  document.querySelectorAll("canvas").forEach((canvas, at) => draw(canvas, slide.panes[at].size, slide, pictures[at], slide.hidden));
  slide.runs.forEach(({index, colour}, at) => {
    const card = byId("runs").children[at], [own, value, working] = slide.pool[numbers[at]], run = runs[at];
    card.classList.toggle("focus", index === slide.focus);
    card.querySelector("b").innerHTML = run.name;
    card.querySelector("input").setAttribute("aria-label", `Show ${card.querySelector("b").textContent}`);
    card.querySelector("output").textContent = value;
    card.querySelector("small").textContent = run.settings;
    if (index === slide.slider?.run) byId("varied").lastChild.innerHTML = ` of ${run.title}`;
    if (index !== slide.focus) return;
    byId("heading").innerHTML = `${run.name}, ${own ? `step ${counted(own)}` : "the start"}`;
    byId("heading").style.color = colour;
    byId("working").innerHTML = working;
    byId("verdict").innerHTML = own === run.end ? run.verdict : "";
  });
  byId("counter").textContent = isQuestion() ? "Play to find out" : `step ${counted(step)} of ${counted(stops.at(-1)[0])}`;
  for (const id of ["back", "forward", "scrub"]) byId(id).disabled = !lastPlace();
  setRange(byId("scrub"), place(), lastPlace(), byId("counter").textContent);
  if (slide.slider) {
    byId("value").textContent = slide.slider.values[slide.value];
    setRange(byId("vary"), slide.value, slide.variants.length - 1, byId("value").textContent);
  }
  byId("play").setAttribute("aria-label", timer ? "Pause" : "Play");
}

function moveTo(at) {
  slide.step = at >= lastPlace() ? Infinity : variant().stops[Math.max(0, at)][0];
  if (at >= lastPlace()) pause();
  refresh();
}

function pause() {
  clearInterval(timer);
  timer = null;
}

function seek(at) {
  pause();
  moveTo(at);
}

async function toggle() {
  if (timer) return seek(place());
  if (isQuestion()) {
    await openSlide(number + 1);
    seek(0);
  }
  timer = setInterval(() => moveTo(place() + 1), Math.min(330, Math.max(33, 6000 / lastPlace())));
  moveTo(place() === lastPlace() ? 0 : place());
}

function cardOf({index, colour}) {
  const card = byId("card").content.firstChild.cloneNode(true), box = card.querySelector("input");
  card.style.setProperty("--colour", colour);
  box.checked = !slide.hidden.has(index);
  box.onchange = () => (box.checked ? slide.hidden.delete(index) : slide.hidden.add(index), refresh());
  card.querySelector("button").onclick = () => ((slide.focus = index), refresh());
  return card;
}

function paneOf({title, size}) {
  const pane = Object.assign(document.createElement("figure"), {className: "card"});
  pane.innerHTML = `<canvas role="img" style="aspect-ratio: ${size.join("/")}"></canvas><figcaption></figcaption>`;
  pane.firstChild.setAttribute("aria-label", (pane.lastChild.textContent = title));
  return pane;
}

async function openSlide(wanted) {
  if (!sources[wanted]) return;
  number = wanted;
  const ready = await (opened[wanted] ??= unpack(sources[wanted]));
  if (number !== wanted) return;
  pause();
  slide = ready;
  for (const part of ["title", "caption", "problem", "given"]) byId(part).innerHTML = slide[part];
  document.querySelectorAll("figure").forEach(pane => pane.remove());
  byId("arithmetic").before(...slide.panes.map(paneOf));
  byId("arithmetic").hidden = !slide.runs.length;
  byId("tiles").dataset.panes = slide.panes.length;
  byId("runs").replaceChildren(...slide.runs.map(cardOf));
  byId("slider").hidden = !slide.slider;
  byId("varied").innerHTML = `<span>${slide.slider?.name}</span><span></span>`;
  byId("slide").selectedIndex = number;
  byId("earlier").disabled = number === 0;
  byId("later").disabled = number === sources.length - 1;
  if (sources.length > 1 && location.protocol !== "about:") location.replace(`#${number + 1}`);
  document.body.classList.add("ready");
  refresh();
}

const keys = {
  " ": toggle,
  ArrowLeft: () => seek(place() - 1),
  ArrowRight: () => seek(place() + 1),
  Home: () => seek(0),
  End: () => seek(Infinity),
  PageUp: () => openSlide(number - 1),
  PageDown: () => openSlide(number + 1),
};

onkeydown = event => {
  // A control keeps its own keys, but a button that was merely clicked leaves Space to Play.
  const control = event.target.closest(event.key === " " ? "button, select, [type=checkbox]" : "select, #vary");
  const isTheirs = control && !event.key.startsWith("Page");
  if (!slide || isTheirs || !keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  keys[event.key]();
};
onclick = event => event.detail && event.target.closest("button, [type=checkbox]")?.blur();
onresize = () => slide && refresh();
onhashchange = () => location.hash !== `#${number + 1}` && openSlide(location.hash.slice(1) - 1);
const buttons = {play: " ", back: "ArrowLeft", forward: "ArrowRight", earlier: "PageUp", later: "PageDown"};
for (const [id, key] of Object.entries(buttons)) byId(id).onclick = keys[key];
byId("scrub").oninput = event => seek(event.target.valueAsNumber);
byId("vary").oninput = event => ((slide.value = event.target.valueAsNumber), refresh());
byId("slide").onchange = event => (openSlide(event.target.selectedIndex), event.target.blur());
byId("slide").append(...sources.map(({dataset}, at) => new Option(`${at + 1} / ${sources.length}  ${dataset.title}`)));
byId("slides").hidden = sources.length < 2;
openSlide(sources[location.hash.slice(1) - 1] ? location.hash.slice(1) - 1 : 0);
