// Draws a `Chart` of qa_anomaly/reports/document.py.
#import "style.typ": *

#let spot((x, y)) = (x * 100%, (1 - y) * 100%)
#let at(point, anchor, body) = {
  let (dx, dy) = spot(point)
  place(dx: dx, dy: dy, box(width: 0pt, height: 0pt, place(anchor, box(width: 60pt, align(anchor, body)))))
}
#let path(points, ..style) = place(curve(
  curve.move(spot(points.first())), ..points.slice(1).map(point => curve.line(spot(point))), ..style,
))
#let limit = (paint: tones.bad, thickness: 0.7pt, dash: (2.5pt, 1.8pt))

#let canvas(chart, height) = box(width: 100%, height: height, {
  set text(6.5pt, fill: tones.muted)
  for (y, name) in chart.y_ticks {
    path(((0, y), (1, y)), stroke: 0.3pt + hairline)
    at((0, y), right + horizon, pad(right: 3pt, name))
  }
  for (x, name) in chart.x_ticks {
    place(dx: x * 100%, dy: 100%, line(angle: 90deg, length: 2pt, stroke: 0.5pt + tones.muted))
    at((x, 0), center + top, pad(top: 4pt, name))
  }
  place(box(width: 100%, height: 100%, clip: true, {
    for (from, to, y) in chart.bars {
      let y = calc.max(y, 0.015) // a single outlier stays visible
      path(((from, 0), (from, y), (to, y), (to, 0)), fill: rgb("#a9c3e8"), stroke: 0.25pt + rgb("#6f97cf"))
    }
    for (dx, dy) in chart.dots.map(spot) {
      place(dx: dx - 0.9pt, dy: dy - 0.9pt, circle(radius: 0.9pt, fill: rgb("#9fb0c6")))
    }
    for points in chart.curves { path(points, stroke: 0.6pt + accent) }
    for points in chart.boundary { path(points, stroke: 1.5pt + accent) }
  }))
  path(((0, 0), (1, 0)), stroke: 0.5pt + tones.muted)
  set text(fill: tones.bad)
  for (index, (x, name)) in chart.x_limits.enumerate() {
    path(((x, 0), (x, 1)), stroke: limit)
    let crowded = chart.x_limits.len() == 2 and chart.x_limits.at(1).at(0) - chart.x_limits.at(0).at(0) < 0.25
    at((x, 1), (if crowded { (right, left).at(index) } else { center }) + bottom, pad(bottom: 2pt, x: 1pt, name))
  }
  for (y, name) in chart.y_limits {
    path(((0, y), (1, y)), stroke: limit)
    at((1, y), right + bottom, pad(bottom: 2pt, name))
  }
  if chart.unit != none {
    let (dx, dy) = spot(chart.unit)
    for pen in (3.6pt + white, 1.8pt + tones.bad) {
      for slope in (1, -1) {
        place(dx: dx, dy: dy, line(start: (-3.5pt, -3.5pt * slope), end: (3.5pt, 3.5pt * slope), stroke: pen))
      }
    }
  }
})

#let drawing(chart, height) = {
  set text(7pt, fill: tones.muted)
  let digits = calc.max(1, ..chart.y_ticks.map(tick => tick.at(1).len()))
  grid(
    columns: (auto, digits * 3.8pt + 4pt, 1fr, 4pt), rows: (12pt, auto, 13pt, auto),
    grid.cell(x: 0, y: 1, align: horizon, if chart.y_title != "" {
      pad(right: 4pt, rotate(-90deg, reflow: true, box(width: height, align(center, plain(chart.y_title)))))
    }),
    grid.cell(x: 2, y: 1, canvas(chart, height)),
    grid.cell(x: 2, y: 3, align: center, if chart.x_title != "" { pad(y: 2pt, plain(chart.x_title)) }),
  )
}

// A row at a time, so that charts line up however long their titles are, and none is cut by a page.
#let charts(part) = for row in part.charts.chunks(part.across) {
  let cells(make) = row.map(make) + (none,) * (part.across - row.len())
  block(breakable: false, above: 14pt, grid(
    columns: (1fr,) * part.across, column-gutter: 14pt, row-gutter: 3pt,
    ..cells(chart => align(bottom, text(8.5pt, weight: "bold", plain(chart.title)))),
    ..cells(chart => drawing(chart, part.height * 1mm)),
    ..cells(chart => text(7pt, fill: tones.muted, plain(chart.note))),
  ))
}
