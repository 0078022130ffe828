// Lays out facetool/cases/report/pair_picture.py. Its text is only ever shown as strings.
#let content = json("content.json")
#let (faint, gap) = (luma(85), 4mm)
#let side = content.pairs.first().sides.first().size * 1mm

// A long word may break anywhere, so that it stays in the picture.
#show regex("\\S{40,}"): it => it.text.clusters().join(box())
#set page(width: 2 * side + 3 * gap, height: auto, margin: gap, fill: white)
#set text(size: 9pt, ligatures: false, hyphenate: false)
#set par(spacing: 0.8em)

#let picture(it) = {
  block(width: side, height: side, below: 5pt, {
    image(it.file, width: 100%)
    for mark in it.marks {
      let (x, y) = (mark.x * side, mark.y * side)
      for stroke in (1.5pt + black, 0.7pt + yellow) {
        let ring = rect(width: 8pt, height: 8pt, radius: if mark.is_alone { 0pt } else { 4pt }, stroke: stroke)
        place(top + left, dx: x - 4pt, dy: y - 4pt, ring)
      }
      place(top + left, dx: x + 4pt, dy: y - 10pt, box(fill: yellow, inset: 1pt, text(7pt, strong(mark.number))))
    }
  })
  text(8pt, it.caption)
}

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
