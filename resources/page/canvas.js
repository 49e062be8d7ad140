"use strict";
// Repeats on a canvas the drawing commands that gdviz wrote down. An index names an entry of the slide's pool.

const GRAIN = 10;

function* pointsOf(pool, chunks) {
  let isLifted = true;
  for (const moves of chunks.map(index => pool[index])) {
    for (let at = 0, x = 0, y = 0; at < moves.length; ) {
      if (moves[at] === null) {
        isLifted = true;
        at += 1;
      } else {
        yield [(x += moves[at++]) / GRAIN, (y += moves[at++]) / GRAIN, isLifted];
        isLifted = false;
      }
    }
  }
}

function draw(canvas, [width, height], {pool, images}, picture, hidden) {
  const scale = Math.max(canvas.clientWidth * devicePixelRatio, 1) / width;
  canvas.width = Math.round(scale * width);
  canvas.height = Math.round(scale * height);
  const pen = canvas.getContext("2d");
  const obey = index => commands[pool[index][0]](...pool[index].slice(1));
  const within = (change, indices) => {
    pen.save();
    change();
    indices.forEach(obey);
    pen.restore();
  };
  const pathOf = chunks => {
    const path = new Path2D();
    for (const [x, y, isLifted] of pointsOf(pool, chunks)) isLifted ? path.moveTo(x, y) : path.lineTo(x, y);
    return path;
  };
  const setPen = (colour, lineWidth, dash) => {
    Object.assign(pen, {strokeStyle: colour, lineWidth, lineJoin: "round", lineCap: dash.length ? "butt" : "round"});
    pen.setLineDash(dash.map(part => part * lineWidth));
  };
  const commands = {
    group: indices => indices.forEach(obey),
    run: (indices, run) => hidden.has(run) || indices.forEach(obey),
    clip: (indices, box) => within(() => (pen.beginPath(), pen.rect(...box), pen.clip()), indices),
    placed: (index, matrix) => within(() => pen.transform(...matrix), [index]),
    line: (chunks, ...look) => (setPen(...look), pen.stroke(pathOf(chunks))),
    stroke: (outline, ...look) => (setPen(...look), pen.stroke(new Path2D(outline))),
    polygon: (chunks, colour) => ((pen.fillStyle = colour), pen.fill(pathOf(chunks), "evenodd")),
    fill: (outline, colour) => ((pen.fillStyle = colour), pen.fill(new Path2D(outline))),
    segments(chunks, ...look) {
      setPen(...look);
      pen.lineCap = "butt";
      for (const [x, y, isLifted] of pointsOf(pool, chunks)) {
        if (!isLifted) pen.lineTo(x, y), pen.stroke();
        pen.beginPath();
        pen.moveTo(x, y);
      }
    },
    dots(chunks, stamp) {
      for (const [x, y] of pointsOf(pool, chunks)) within(() => pen.translate(x, y), stamp);
    },
    text(text, left, font, colour, halo) {
      Object.assign(pen, {font, fillStyle: colour});
      if (halo) setPen(...halo, []), pen.strokeText(text, left, 0);
      pen.fillText(text, left, 0);
    },
    image(index, box, isSmooth) {
      Object.assign(pen, {imageSmoothingEnabled: isSmooth, imageSmoothingQuality: "high"});
      pen.drawImage(images.get(index), ...box);
    },
  };
  pen.scale(canvas.width / width, canvas.height / height);
  obey(picture);
}
