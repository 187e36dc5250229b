// A rectangle is [left, top, right, bottom].

export const area = ([left, top, right, bottom]) =>
  Math.max(right - left, 0) * Math.max(bottom - top, 0);

export const overlap = (a, b) => a.map((edge, i) => (i < 2 ? Math.max : Math.min)(edge, b[i]));

export const scaled = (rectangle, across, down) =>
  rectangle.map((edge, i) => edge * (i % 2 ? down : across));

/** Grown outwards to multiples of `step`. */
export const snapped = (rectangle, step) =>
  rectangle.map((edge, i) => (i < 2 ? Math.floor : Math.ceil)(edge / step) * step);

/** What is left of `a` without `b`, as up to four rectangles. */
export function without(a, b) {
  const hole = overlap(a, b);
  if (!area(hole)) return [a];
  return [
    [a[0], a[1], a[2], hole[1]],
    [a[0], hole[3], a[2], a[3]],
    [a[0], hole[1], hole[0], hole[3]],
    [hole[2], hole[1], a[2], hole[3]],
  ].filter(area);
}

/** Equal and nearly square parts, none larger than about `most` pixels. */
export function divided([left, top, right, bottom], most) {
  const [width, height] = [right - left, bottom - top];
  let [columns, rows] = [1, 1];
  while ((width / columns) * (height / rows) > Math.max(most, 4)) {
    if (width / columns > height / rows) columns++;
    else rows++;
  }
  const x = (i) => left + Math.round((width * i) / columns);
  const y = (i) => top + Math.round((height * i) / rows);
  return Array.from({ length: columns * rows }, (_, index) => {
    const [column, row] = [index % columns, Math.floor(index / columns)];
    return [x(column), y(row), x(column + 1), y(row + 1)];
  });
}

export function nearest(rectangles, x, y) {
  const distance = (r) => Math.hypot((r[0] + r[2]) / 2 - x, (r[1] + r[3]) / 2 - y);
  return rectangles.reduce((best, r) => (distance(r) < distance(best) ? r : best));
}
