// Lays out the pages of facetool/cases/report/lead_page.py. Each is measured, and cut to one sheet.
#import "common.typ": *

#set document(title: "Lead report", date: datetime.today())
#set text(size: 10pt, ligatures: false, hyphenate: false)
#set par(spacing: 0.6em, leading: 0.45em)
#set page(paper: "a4", margin: (x: 15mm, y: 13mm))
#let (width, height) = (180mm, 271mm)

// The highest number from `low` to `high` that passes, or `low` if none does.
#let highest(low, high, passes) = {
  while low < high {
    let middle = calc.ceil((low + high) / 2)
    if passes(middle) { low = middle } else { high = middle - 1 }
  }
  low
}

// As much of a text as takes so many lines. What is cut off is not in the file at all.
#let fitted(it, width, lines, mark: "…") = context {
  // Half a line to spare, for scripts that stand taller.
  let room = measure(((([X],) * lines).join(linebreak()))).height + 0.5em.to-absolute()
  let fits(body) = {
    let size = measure(body, width: width)
    size.height <= room and size.width <= width
  }
  let letters = it.clusters()
  let words = words.with(long-from: 18)
  let cut(count) = words(letters.slice(0, count).join(default: "")) + mark
  let most = calc.min(letters.len(), 250 * lines)
  if most == letters.len() and fits(words(it)) { words(it) } else {
    cut(highest(0, most, count => fits(cut(count))))
  }
}

#let labelled(rows, width, lines) = grid(
  columns: (25mm, width - 25mm), row-gutter: 4pt,
  ..rows.map(((label, value)) => (text(fill: faint, label), fitted(value, width - 25mm, lines))).flatten(),
)
#let section(title) = block(
  width: 100%, above: 10pt, below: 6pt, inset: (bottom: 3pt), stroke: (bottom: rule), text(11pt, strong(title)),
)
#let halves = grid.with(columns: (87mm, 87mm), column-gutter: 6mm)

#let body(it, lines, reason-lines) = block(width: width, {
  block(below: 8pt, text(18pt, strong(fitted("Lead: " + it.title, width, 1))))
  block(width: 100%, below: 8pt, inset: 6pt, fill: rgb("#fdf1ec"), stroke: 1pt + alarm)[
    #text(11pt, fill: alarm, strong(report.notice)) \ #it.warning
  ]
  if it.doubt != "" { block(below: 8pt, text(11pt, fill: alarm, strong(it.doubt))) }
  let half = calc.ceil(it.details.len() / 2)
  halves(labelled(it.details.slice(0, half), 87mm, lines), labelled(it.details.slice(half), 87mm, lines))
  v(6pt)
  halves(..it.sides.map(side => {
    section(side.title)
    pad(left: 25mm, picture(side.picture))
    labelled(side.facts, 87mm, lines)
  }))

  section[The examiners' conclusions]
  if it.is_agreed { it.review } else { text(fill: alarm, strong(it.review)) }
  v(2pt)
  grid(columns: (60mm, 116mm), column-gutter: 4mm, row-gutter: 7pt, ..it.opinions.map(each => (
    [#strong(each.conclusion) \ #fitted(each.examiner, 60mm, 1) \ #text(8pt, fill: faint, each.facts)],
    fitted(each.reason, 116mm, reason-lines, mark: [… #emph[\[cut: see the full report\]]]),
  )).flatten())
  if it.more != "" { par(it.more) }

  section[What the computer's score means]
  par(it.rate)
  if it.cautions != () {
    section[Also note]
    list(..it.cautions.map(words))
  }
})

#let foot = block(width: width, {
  set text(8pt)
  let blank(label) = block(width: 100%, stroke: (top: 0.5pt), inset: (top: 3pt), label)
  v(13mm)
  grid(columns: (1fr,) * 3, gutter: 6mm, ..([Examiner], [Reviewer], [Received by]).map(who => blank[#who: signature and date]))
  set text(fill: faint)
  v(2pt)
  [Issued #report.issued by #fitted(report.issuer, 110mm, 1) \ ]
  [Each photo is levelled, and all but the one head is painted out. The case's full report has the originals and the method. \ ]
  [Audit head #mono(report.head)]
})

#for it in report.pages {
  pagebreak(weak: true)
  context {
    let room = height - measure(foot).height
    let fits(lines, reason-lines) = measure(body(it, lines, reason-lines)).height <= room
    let lines = if fits(3, 4) { 3 } else if fits(2, 3) { 2 } else { 1 }
    let reason-lines = highest(3, 24, count => fits(lines, count))
    let drawn = body(it, lines, reason-lines)
    // With every caution at once even that is too much, and the whole is set a little smaller.
    let factor = calc.min(1, room / measure(drawn).height)
    block(width: width, height: height, breakable: false, {
      place(top + center, scale(factor * 100%, origin: top + center, reflow: true, align(left, drawn)))
      place(bottom, foot)
    })
  }
}
