// What the reports and the pair's picture draw alike. Their text is only ever shown as strings.
#let report = json("content.json")
#let (faint, alarm, rule) = (luma(85), rgb("#9c1c1c"), 0.4pt + luma(190))
#let mono = text.with(font: "DejaVu Sans Mono", size: 7pt)

// A long word may break anywhere, so that it stays in its cell. A hash stays whole, for copying.
// The breaks are no characters, so that a search of the PDF still finds the word.
#let words(it, long-from: 25) = if it.match(regex("^[0-9a-f]{64}$")) != none { mono(it) } else {
  let start = 0
  for long in it.matches(regex("[!-\u{52f}]{" + str(long-from) + ",}")) {
    [#it.slice(start, long.start)#long.text.clusters().join(box())]
    start = long.end
  }
  [#it.slice(start)]
}

#let picture(it) = {
  let side = it.size * 1mm
  block(width: side, height: side, above: 0pt, below: 5pt, if "absent" in it {
    rect(width: 100%, height: 100%, stroke: rule, inset: 1pt, align(center + horizon, text(8pt, it.absent)))
  } else {
    image(it.file, width: side, height: side, fit: "contain")
    for mark in it.marks {
      let (x, y) = (mark.x * side, mark.y * side)
      for stroke in (1.5pt + black, 0.7pt + yellow) {
        // A mark on one photo only is square.
        let ring = rect(width: 7pt, height: 7pt, radius: if mark.at("is_alone", default: false) { 0pt } else { 4pt }, stroke: stroke)
        place(top + left, dx: x - 3.5pt, dy: y - 3.5pt, ring)
      }
      let number = box(fill: yellow, inset: 1pt, text(7pt, strong(mark.number)))
      place(top + left, dx: x + 3pt, dy: y - 9pt, number)
    }
  })
  if it.caption != "" { text(8pt, fill: faint, words(it.caption)) }
}
