// Lays out the full report, from the blocks of facetool/cases/report/blocks.py.
#import "common.typ": *

#set document(title: "Case report", date: datetime.today())
#set text(size: 10pt, ligatures: false, hyphenate: false)
#set par(spacing: 0.8em, leading: 0.55em)
#set page(
  paper: "a4",
  margin: (x: 18mm, top: 27mm, bottom: 22mm),
  header: block(width: 100%, stroke: (bottom: rule), inset: (bottom: 5pt), {
    strong(report.notice)
    linebreak()
    text(size: 8pt, words("Case " + report.case))
  }),
  footer: context {
    set text(size: 8pt)
    [Audit head #mono(report.head) #h(1fr) Page #counter(page).display("1 of 1", both: true)]
  },
)
#show heading: set block(above: 1.3em, below: 0.7em)
#show heading.where(level: 1): set text(size: 15pt)
#show heading.where(level: 2): set text(size: 12.5pt)
#show heading.where(level: 3): set text(size: 11pt)
#show heading.where(level: 4): set text(size: 9.5pt, style: "italic")

#let histogram(it) = block(breakable: false, above: 1.8em, below: 1.2em, {
  let (width, height) = (160mm, 24mm)
  let strokes = (1pt + rgb("#0b62a4"), (thickness: 1pt, paint: rgb("#c25a00"), dash: "dashed"))
  let at(x, y) = (x * width, (1 - y) * height)
  set text(8pt)
  pad(left: 7mm, block(width: width, height: height, stroke: (bottom: 0.5pt), {
    for (start, end, share) in it.bars {
      let bar = rect(width: (end - start) * width, height: calc.max(share * height, 1pt), fill: luma(195))
      place(bottom + left, dx: start * width, bar)
    }
    for (series, stroke) in it.curves.zip(strokes) {
      let (first, ..rest) = series.points.map(point => at(..point))
      place(top + left, curve(stroke: stroke, curve.move(first), ..rest.map(curve.line)))
    }
    for x in it.top { place(top + left, line(start: at(x, 0), end: at(x, 1), stroke: 1pt)) }
    for (x, label) in it.ticks {
      place(top + left, line(start: at(x, 0), end: at(x, -0.025), stroke: 0.5pt))
      place(top + left, dx: x * width - 10mm, dy: height + 4pt, box(width: 20mm, align(center, label)))
    }
  }))
  v(10pt)
  align(center)[Score: higher is more alike. Each series is scaled to its own peak.]
  let swatch(stroke) = line(length: 6mm, stroke: stroke)
  grid(
    columns: 2, gutter: 4pt, align: horizon,
    swatch(5pt + luma(195)), [The whole gallery's scores against this probe],
    ..it.curves.zip(strokes).map(((series, stroke)) => (swatch(stroke), words(series.label))).flatten(),
    swatch(1pt), [The top candidate],
  )
})

#let styles = (
  plain: it => it,
  strong: strong,
  faint: text.with(size: 8pt, fill: faint),
  alarm: it => text(fill: alarm, strong(it)),
)

#let draw(it) = if type(it) == str { words(it) } else if type(it) == array {
  set par(spacing: 0.55em)
  it.map(draw).join()
} else if it.kind == "title" {
  block(below: 1em, text(19pt, strong(words(it.text))))
} else if it.kind == "heading" {
  heading(level: it.level, words(it.text))
} else if it.kind == "paragraph" {
  par(styles.at(it.style)(words(it.text)))
} else if it.kind == "warning" {
  block(width: 100%, inset: 5pt, fill: rgb("#fdf1ec"), stroke: (left: 2pt + alarm), words(it.text))
} else if it.kind == "fields" {
  set text(9pt)
  let cells = it.rows.map(((label, value)) => (text(fill: faint, words(label)), words(value)))
  grid(columns: (it.label_width * 1mm, 1fr), column-gutter: 6pt, row-gutter: 5pt, ..cells.flatten())
} else if it.kind == "table" {
  set text(9pt)
  // A row of pictures stays on one page, but a long note must be able to run over.
  let has-pictures = it.rows.flatten().any(cell => type(cell) == dictionary and cell.kind == "picture")
  set table.cell(breakable: not has-pictures)
  block(above: 1em, below: 1em, table(
    columns: it.widths.map(share => if share == 0 { auto } else { share * 1fr }),
    stroke: (_, _) => (bottom: rule),
    inset: (x: 4pt, y: 3.5pt),
    fill: (_, row) => if row == 0 { luma(238) },
    table.header(..it.headers.map(header => strong(words(header)))),
    ..it.rows.map(row => row.map(draw)).flatten(),
  ))
} else if it.kind == "pictures" {
  block(breakable: false, width: 100%, above: 1em, grid(
    columns: (..it.pictures.map(each => each.size * 1mm), 1fr), gutter: 3mm,
    ..it.pictures.map(picture), text(9.5pt, it.beside.map(draw).join()),
  ))
} else if it.kind == "cards" {
  set text(9pt)
  set grid.cell(breakable: false)
  grid(columns: (auto, 1fr) * 2, gutter: 2.5mm, ..it.cards.map(card => card.map(draw)).flatten())
} else if it.kind == "strip" {
  set grid.cell(breakable: false)
  set par(leading: 0.3em)
  grid(columns: (1fr,) * 8, column-gutter: 2mm, row-gutter: 3mm, ..it.pictures.map(each => {
    picture(each + (caption: ""))
    text(6.5pt, fill: faint, words(each.caption, long-from: 12))
  }))
} else if it.kind == "picture" { picture(it) } else { histogram(it) }

#for each in report.blocks { draw(each) }
