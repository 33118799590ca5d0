// Typesets a `Document` of qa_anomaly/reports/document.py. Its strings are shown, never evaluated.
#import "style.typ": *
#import "chart.typ": charts

#let report = json(bytes(sys.inputs.content))
// For the running head, which repeats what the first page says in full.
#let clipped(words, room) = {
  let kept = words.clusters()
  while measure(kept.join()).width > room { kept = kept.slice(0, calc.min(kept.len() - 2, 120)) + ("…",) }
  kept.join()
}

#set document(title: report.title + ": " + report.subject, author: report.company, date: datetime.today())
#set text(9pt, font: fonts, fill: ink, number-width: "tabular", ligatures: false)
#set text(top-edge: 0.71em, bottom-edge: 0em) // or a letter from another font would move its line
#set par(leading: 0.55em, spacing: 9pt)
#set page(
  paper: (A4: "a4", Letter: "us-letter").at(report.paper),
  margin: (x: 17mm, top: 20mm, bottom: 19mm),
  header: context if here().page() > 1 {
    set text(7.5pt, fill: tones.muted)
    grid(
      columns: (1fr, auto), column-gutter: 16pt, align: bottom,
      [*#report.title* #h(5pt) #clipped(report.subject, 95mm)], clipped(report.company, 45mm),
    )
  },
  footer: context {
    set text(7.5pt, fill: tones.muted)
    grid(
      columns: (1fr, auto), column-gutter: 16pt, inset: (top: 5pt), stroke: (top: none),
      grid.hline(stroke: 0.4pt + hairline),
      [#plain(report.issued) #if report.caveat != "" [\ #report.caveat]],
      [Page #here().page() of #counter(page).final().first()],
    )
  },
)
#show heading: it => block(above: 15pt, below: 7pt, sticky: true, text(11.5pt, fill: accent, it.body))

// A reading's place between its limits; an arrow where it lies off the scale.
#let gauge(position, colour) = box(width: 52pt, height: 6pt, {
  place(dy: 2.8pt, line(length: 100%, stroke: 0.4pt + hairline))
  place(dx: 9pt, dy: 0.8pt, rect(width: 34pt, height: 4pt, fill: rgb("#dde6f3"), stroke: (x: 0.6pt + tones.muted)))
  let x = 9pt + 34pt * calc.clamp(position, -0.2, 1.2)
  place(dx: x - 2.2pt, dy: 0.6pt, circle(radius: 2.2pt, fill: colour))
})

#let cell(value, longest) = if type(value) == str {
  if "\n" in value { stack(spacing: 7pt, ..value.split("\n").map(plain.with(longest: longest))) }
  else { plain(value, longest: longest) }
} else {
  let tone = value.at("tone", default: "")
  let words = plain(value.at("text", default: ""), longest: longest)
  if "position" in value { return gauge(value.position, if tone == "" { accent } else { tones.at(tone) }) }
  if "bar" in value { return box(width: calc.max(value.bar, 0.01) * 100%, height: 6.5pt, fill: rgb("#6f97cf")) }
  text(fill: tones.at(tone), weight: if tone in ("", "muted") { "regular" } else { "bold" }, words)
  if "note" in value [\ #small(value.note)]
}

#let render = (
  Heading: part => {
    heading(plain(part.text))
    if part.note != "" { block(sticky: true, small(part.note)) }
  },
  Paragraph: part => if part.tone == "muted" { par(small(part.text)) } else if part.tone == "" { par(plain(part.text)) } else {
    block(width: 100%, fill: tints.at(part.tone), inset: 7pt, radius: 2pt, plain(part.text))
  },
  Facts: part => block(above: 9pt, below: 9pt, grid(
    columns: (78pt, 1fr) * part.across, column-gutter: 8pt, row-gutter: 6.5pt,
    ..part.pairs.map(((name, value)) => (text(fill: tones.muted, plain(name, longest: 13)), plain(value))).flatten(),
  )),
  Figures: part => block(above: 11pt, below: 11pt, grid(
    columns: (1fr,) * part.figures.len(), column-gutter: 6pt,
    ..part.figures.map(((name, value)) => {
      let tone = value.at("tone", default: "")
      let size = if part.figures.any(each => each.at(1).text.len() > 6) { 14pt } else { 19pt }
      grid.cell(fill: tints.at(tone), inset: (x: 7pt, y: 9pt), stack(
        spacing: 7pt, text(8pt, name), text(size, weight: "bold", fill: tones.at(tone), value.text),
        small(value.at("note", default: "")),
      ))
    }),
  )),
  Banner: part => block(
    width: 100%, above: 11pt, below: 11pt, inset: (x: 12pt, y: 11pt),
    fill: tints.at(part.tone), stroke: (left: 3pt + tones.at(part.tone)),
    grid(
      columns: (auto, 1fr), column-gutter: 16pt, align: horizon,
      text(19pt, weight: "bold", fill: tones.at(part.tone), part.word), part.lines.map(plain).join(linebreak()),
    ),
  ),
  Table: part => {
    set text(if part.dense { 7.5pt } else { 8.5pt })
    // About how many letters fit a column that shares the page's width.
    let shares = part.columns.map(column => column.width).sum()
    let fixed = part.columns.filter(column => column.width == 0).len()
    let longest = part.columns.map(column => if column.width == 0 { 22 } else {
      calc.max(8, int(calc.max(if part.dense { 92 } else { 82 } - 9 * fixed, 22) * column.width / shares))
    })
    let short = part.rows.len() <= 13 and json.encode(part.rows, pretty: false).len() < 1300
    block(above: 8pt, below: 9pt, breakable: not short, table(
      columns: part.columns.map(column => if column.width == 0 { auto } else { column.width * 1fr }),
      align: part.columns.map(column => if column.numeric { right } else { left }),
      inset: (x: 4.5pt, y: if part.dense { 3.2pt } else { 4.6pt }),
      stroke: (x: none, y: 0.35pt + hairline),
      table.header(..part.columns.zip(longest).map(((column, most)) => table.cell(
        fill: wash, stroke: (bottom: 0.7pt + accent), align: bottom + if column.numeric { right } else { left },
        text(7.5pt, weight: "bold", plain(column.title, longest: most))
          + if column.note != "" [\ #text(6.5pt, fill: tones.muted, plain(column.note, longest: most))],
      ))),
      ..part.rows.map(row => row.zip(longest).map(((value, most)) => {
        if type(value) == str and value.len() <= most and "\n" not in value { return value } // most cells
        // A row stays on one page, unless it might be taller than that.
        let length = if type(value) == str { value.len() } else { value.at("text", default: "").len() }
        if length > 300 { table.cell(breakable: true, cell(value, most)) } else { cell(value, most) }
      })).flatten(),
    ))
  },
  Charts: charts,
  Signatures: part => block(breakable: false, above: 10pt, grid(
    columns: (auto, 3fr, 3fr, 1.5fr), column-gutter: 12pt,
    ..part.roles.map(role => (
      pad(top: 13pt, role),
      ..("Name", "Signature", "Date").map(name => pad(
        top: 21pt, stack(spacing: 3pt, line(length: 100%, stroke: 0.5pt + tones.muted), small(name)),
      )),
    )).flatten(),
  )),
)

#set table.cell(breakable: false)
#v(-5mm)
#grid(
  columns: (1fr, auto), column-gutter: 18pt, align: (bottom, bottom + right), inset: (bottom: 9pt),
  stack(spacing: 9pt, text(20pt, weight: "bold", report.title), text(11pt, plain(report.subject))),
  context {
    let logo = if report.logo.len() > 0 {
      let size = measure(image(bytes(report.logo)))
      image(bytes(report.logo), width: calc.min(50mm, 11mm * (size.width / size.height)))
    }
    let name = text(9.5pt, weight: "bold", fill: accent, plain(report.company))
    let named = if report.company != "" { box(width: calc.min(measure(name).width + 1pt, 62mm), name) }
    stack(spacing: 6pt, ..(logo, named).filter(each => each != none))
  },
  grid.hline(stroke: 1.2pt + accent),
)
#let parts = report.blocks + report.appendix
#for (index, part) in parts.enumerate() {
  // Nobody should sign an otherwise empty page.
  let signed = part.type == "Facts" and parts.at(index + 1, default: part).type == "Signatures"
  let body = render.at(part.type)(part)
  if signed { block(sticky: true, breakable: false, body) } else { body }
}
