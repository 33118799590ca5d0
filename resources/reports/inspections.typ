#let report = json(bytes(sys.inputs.report))
#let colours = ("OK": rgb("#17753a"), "INSPECT": rgb("#b3261e"), "NOT JUDGED": rgb("#7a5200"))

#set document(title: report.title, date: datetime.today())
#set text(font: ("Segoe UI", "Noto Sans", "DejaVu Sans"), size: 9pt)
#set page(margin: 18mm, footer: context [#report.issued #h(1fr) #counter(page).display("1 / 1", both: true)])

#text(18pt, weight: "bold")[Inspection report] \
#text(12pt, report.title)

#grid(
  columns: (1fr,) * report.totals.len(), gutter: 8pt,
  ..report.totals.map(((name, count)) => block(width: 100%, inset: 8pt, fill: luma(244), radius: 3pt)[
    #text(16pt, weight: "bold", str(count)) \ #name
  ])
)

#table(
  columns: (auto, auto, 1fr), stroke: (x: none, y: 0.4pt + luma(200)), inset: 6pt,
  table.header([*Unit*], [*Verdict*], [*Reasons and readings*]),
  ..report.lines.map(line => (
    [#strong(line.serial) \ #text(7.5pt)[#line.time \ #line.operator, #line.versions]],
    text(fill: colours.at(line.verdict), weight: "bold", line.verdict),
    [#line.reasons.join(linebreak()) \ #text(7.5pt, fill: luma(80), line.readings)],
  )).flatten()
)
