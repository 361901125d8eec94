// The scatter plot. It is a canvas, since a page with an element for each point would crawl.

const MARGINS = { left: 84, right: 16, top: 12, bottom: 48 };
const SERIES_COLUMN = columns.get("extensions").values.length > 1 ? "extensions" : "core";
const CORNERS = [24, 4, 3, 4, 3, 5];
const TURNS = [0, 0.125, 0.75, 0, 0.25, 0.75];

function drawMarker(pen, x, y, series, onFront) {
  const shape = series % CORNERS.length;
  const radius = (onFront ? 6 : 4) * (CORNERS[shape] < 5 ? 1.2 : 1);
  pen.beginPath();
  for (let corner = 0; corner < CORNERS[shape]; corner++) {
    const angle = 2 * Math.PI * (corner / CORNERS[shape] + TURNS[shape]);
    pen.lineTo(x + radius * Math.cos(angle), y + radius * Math.sin(angle));
  }
  pen.fillStyle = data.colours[series % data.colours.length];
  pen.globalAlpha = onFront ? 1 : 0.35;
  pen.fill();
  pen.globalAlpha = 1;
}

// Logarithmic when the values span a wide range, as in the SVG.
function makeScale(rows, name, from, to) {
  let [low, high] = [Infinity, -Infinity];
  for (const row of rows) {
    [low, high] = [Math.min(low, cell(row, name)), Math.max(high, cell(row, name))];
  }
  const logarithmic = low > 0 && high / low >= data.wide;
  const bend = logarithmic ? Math.log10 : (value) => value;
  const margin = (bend(high) - bend(low)) * 0.06 || Math.max(1, Math.abs(high) * 0.05);
  const [start, end] = [bend(low) - margin, bend(high) + margin];
  const ticks = [];
  if (logarithmic) {
    for (let power = Math.floor(start); power <= end; power++) {
      ticks.push(...(end - start > 3.5 ? [1] : [1, 2, 5]).map((it) => it * 10 ** power));
    }
  } else {
    const unit = 10 ** Math.floor(Math.log10((end - start) / 8));
    const step = unit * [1, 2, 5, 10].find((it) => (end - start) / (unit * it) <= 8);
    for (let tick = Math.ceil(start / step); tick * step <= end; tick++) ticks.push(tick * step + 0);
  }
  return {
    title: (titles.get(name) ?? name) + (logarithmic ? ", log scale" : ""),
    ticks: ticks.filter((tick) => bend(tick) >= start && bend(tick) <= end),
    pixel: (value) => from + ((bend(value) - start) / (end - start)) * (to - from),
  };
}

function drawAxes(pen, x, y, width, height) {
  const [right, bottom] = [width - MARGINS.right, height - MARGINS.bottom];
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 6 });
  const label = (tick) => (tick >= 1e6 ? compact : wholeFormat).format(tick);
  const write = (words, align, left, top) => {
    [pen.fillStyle, pen.textAlign] = ["#555", align];
    pen.fillText(words, left, top);
  };
  pen.fillStyle = "#eaeaea";
  x.ticks.forEach((it) => pen.fillRect(Math.round(x.pixel(it)), MARGINS.top, 1, bottom - MARGINS.top));
  y.ticks.forEach((it) => pen.fillRect(MARGINS.left, Math.round(y.pixel(it)), right - MARGINS.left, 1));
  pen.fillStyle = "#777";
  pen.fillRect(MARGINS.left, MARGINS.top, 1, bottom - MARGINS.top);
  pen.fillRect(MARGINS.left, bottom, right - MARGINS.left, 1);
  x.ticks.forEach((tick) => write(label(tick), "center", x.pixel(tick), bottom + 14));
  y.ticks.forEach((tick) => write(label(tick), "right", MARGINS.left - 8, y.pixel(tick)));
  write(x.title, "center", (MARGINS.left + right) / 2, height - 10);
  pen.save();
  pen.rotate(-Math.PI / 2);
  write(y.title, "center", -bottom / 2, 10);
  pen.restore();
}

// Draws `rows`, and gives the markers that it drew. One that a like marker hides is left out.
function drawChart(canvas, rows, xName, yName, selected) {
  const [width, height, density] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  [canvas.width, canvas.height] = [width * density, height * density];
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  [pen.font, pen.textBaseline] = ["13px system-ui, sans-serif", "middle"];
  const good = rows.filter(
    (row) => cell(row, "status") === "ok" && cell(row, xName) !== null && cell(row, yName) !== null,
  );
  if (good.length === 0) {
    pen.textAlign = "center";
    pen.fillText("No point to plot", width / 2, height / 2);
    return [];
  }
  const x = makeScale(good, xName, MARGINS.left, width - MARGINS.right);
  const y = makeScale(good, yName, height - MARGINS.bottom, MARGINS.top);
  drawAxes(pen, x, y, width, height);

  const place = (row) => ({ row, x: x.pixel(cell(row, xName)), y: y.pixel(cell(row, yName)) });
  const markers = [];
  for (const onFront of [false, true]) {
    const taken = new Set();
    for (const row of good.filter((it) => cell(it, "pareto") === onFront)) {
      const [marker, series] = [place(row), columns.get(SERIES_COLUMN).rows[row]];
      const spot = (series * 4096 + (marker.x >> 2)) * 4096 + (marker.y >> 2);
      if (taken.has(spot)) continue;
      taken.add(spot);
      drawMarker(pen, marker.x, marker.y, series, onFront);
      markers.push(marker);
    }
  }
  if (good.includes(selected)) {
    pen.beginPath();
    pen.arc(place(selected).x, place(selected).y, 11, 0, 2 * Math.PI);
    pen.lineWidth = 2;
    pen.stroke();
  }
  return markers;
}

// The marker under the pointer. Of several, the one drawn last is on top.
function markerAt(markers, event) {
  let [nearest, least] = [null, 14];
  for (const marker of markers) {
    const distance = Math.hypot(marker.x - event.offsetX, marker.y - event.offsetY);
    if (distance <= least) [nearest, least] = [marker, distance];
  }
  return nearest;
}

