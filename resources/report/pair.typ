// Lays out facetool/cases/report/pair_picture.py. Its text is only ever shown as strings.
#import "common.typ": faint, picture, report as content
#let gap = 4mm
#let side = content.pairs.first().sides.first().size * 1mm

// A long word may break anywhere, so that it stays in the picture.
#show regex("\\S{40,}"): it => it.text.clusters().join(box())
#set page(width: 2 * side + 3 * gap, height: auto, margin: gap, fill: white)
#set text(size: 9pt, ligatures: false, hyphenate: false)
#set par(spacing: 0.8em)

#text(11pt, strong(content.notice))

#content.case

#for pair in content.pairs {
  grid(columns: (side, side), gutter: gap, ..pair.sides.map(picture))
  grid(columns: (auto, 1fr), gutter: 5pt, ..pair.notes.map(((number, note)) => (strong(number), note)).flatten())
}

#text(10pt, strong(content.verdict.first()))

#content.verdict.slice(1).join(linebreak())

#content.reasons

#text(6.5pt, fill: faint, content.footer)
