// Draws a sketch of a figure, and reads off its values under the pointer or the arrow keys.
import { html, svg } from "./dom.js";

const height = 200, left = 74, right = 22, top = 8, bottom = 36;

export function drawCharts(container, sketches) {
  const figures = sketches.map((sketch) => html("figure", {}, html("figcaption", {}, sketch.title)));
  container.replaceChildren(...figures);
  const widths = figures.map((figure) => figure.clientWidth);
  sketches.forEach((sketch, i) => draw(figures[i], sketch, widths[i]));
}

function draw(figure, sketch, width) {
  const x = (at) => left + at * (width - left - right), y = (at) => height - bottom - at * (height - top - bottom);
  const lines = sketch.lines ?? [];
  const picture = svg("svg", { role: "img", tabindex: 0, "aria-label": `${sketch.title}. Arrow keys read off values.` });
  const rule = (x1, y1, x2, y2, stroke) => picture.appendChild(svg("line", { x1, y1, x2, y2, stroke }));
  const label = (text, x, y, anchor, more = {}) => picture.append(svg("text", { x, y, "text-anchor": anchor, ...more }, text));

  for (const tick of sketch.yTicks ?? []) {
    rule(x(0), y(tick.at), x(1), y(tick.at), "#e4e4e4");
    label(tick.label, left - 5, y(tick.at) + 4, "end");
  }
  (sketch.xTicks ?? []).forEach((tick, i, all) => {
    rule(x(tick.at), y(0), x(tick.at), y(1), "#e4e4e4");
    if (i % 2 === 0 || (width - left) / all.length > 46) label(tick.label, x(tick.at), y(0) + 15, "middle");
  });
  label(sketch.xLabel, x(0.5), height - 4, "middle");
  label(sketch.yLabel, -y(0.5), 11, "middle", { transform: "rotate(-90)" });
  for (const line of lines) {
    const path = (ats) => ats.map((at, i) => `${x(line.x[i].at).toFixed(1)},${y(at).toFixed(1)}`);
    const points = path(line.y.map((place) => place.at));
    picture.append(line.floor
      ? svg("polygon", { points: points.concat(path(line.floor).reverse()).join(" "), fill: line.colour, opacity: 0.82 })
      : svg("polyline", { points: points.join(" "), fill: "none", stroke: line.colour, "stroke-width": 2, "stroke-dasharray": line.dashed ? "6 3" : "none" }));
  }
  for (const mark of sketch.marks ?? []) rule(x(mark.at), y(0), x(mark.at), y(1), "#999").append(svg("title", {}, mark.label));

  const values = lines.map(() => html("b")), where = html("b");
  const legend = html("ul", { className: "legend" }, ...lines.map((line, i) => {
    const swatch = html("i");
    swatch.style.background = line.colour;
    return html("li", {}, swatch, line.name, values[i]);
  }), html("li", {}, where));
  const cursor = rule(0, y(0), 0, y(1), "none");
  let at = 1;
  const readOff = (place) => {
    at = Math.min(Math.max(place, 0), 1);
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, x(at));
    cursor.setAttribute("stroke", "#222");
    lines.forEach((line, i) => {
      const n = Math.max(0, line.x.findLastIndex((point) => point.at <= at + 1e-6));
      values[i].textContent = line.y[n].label;
      if (i === 0) where.textContent = `at ${line.x[n].label}`;
    });
  };
  picture.onpointermove = picture.onpointerdown = (event) => readOff((event.clientX - picture.getBoundingClientRect().left - left) / (width - left - right));
  picture.onkeydown = (event) => {
    const step = { ArrowLeft: -0.02, ArrowRight: 0.02 }[event.key];
    if (step) readOff(at + step);
  };
  picture.onpointerleave = picture.onblur = () => {
    cursor.setAttribute("stroke", "none");
    for (const value of [...values, where]) value.textContent = "";
  };
  figure.append(picture, legend);
}
