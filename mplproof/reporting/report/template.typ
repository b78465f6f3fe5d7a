// Typesets the document that pdf.py serializes. Only formulas, which our own printer wrote, are evaluated.
#let report = json(bytes(sys.inputs.report))
#let (grey, rule-colour, blue) = (rgb("#5c5c5c"), rgb("#c9c9c9"), rgb("#1c3f66"))
#let text-width = 21cm - 2 * 1.7cm
#let small-size = 8.5pt

#set document(title: report.title, date: none)
#set page(paper: "a4", margin: (x: 1.7cm, top: 1.4cm, bottom: 1.6cm), footer: context {
  set text(8pt, grey)
  [mplproof #h(1fr) #counter(page).display("1 of 1", both: true)]
})
#set text(9.5pt, font: ("Libertinus Serif", "New Computer Modern Math"), lang: "en")
#set par(leading: 0.5em, spacing: 0.8em)
#show heading: set text(blue)
#show heading.where(level: 1): set text(12.5pt)
#show heading.where(level: 1): set block(above: 1em, below: 0.55em)
#show heading.where(level: 2): set text(10.5pt)
#show heading.where(level: 2): set block(above: 1em, below: 0.5em)
#show heading.where(level: 3): set text(9.5pt)
#show heading.where(level: 3): it => block(
  it.body, width: 100%, above: 1.2em, below: 0.7em, inset: (top: 0.6em), stroke: (top: 0.4pt + rule-colour), sticky: true,
)
#show math.equation.where(block: false): set text(top-edge: "bounds", bottom-edge: "bounds")

#let render-formula(source) = eval(source, mode: "math")

#let render-inline(it) = if type(it) == str { it } else if it.kind == "math" {
  render-formula(it.source)
} else if it.kind == "strong" {
  strong(it.text)
} else if it.kind == "code" {
  raw(it.text)
} else if it.kind == "link" {
  link(label(it.anchor), text(blue, it.text))
} else {
  let word = text(rgb(it.colour), weight: "semibold", it.text)
  box(word, fill: rgb(it.background), inset: (x: 2.5pt), outset: (top: 1.5pt, bottom: 2pt), radius: 2pt)
}
#let render-phrase(parts) = parts.map(render-inline).join()
#let add-anchor(body, anchor) = if anchor == "" { body } else [#body#label(anchor)]

// On one line if it fits, else a line for each comparator, and scaled down if a line is still too long.
#let render-display(lines) = context {
  let render-line(source) = box($display(#render-formula(source).body)$)
  let body = render-line(lines.join(" "))
  if measure(body).width > text-width - 1cm {
    let rows = lines.enumerate().map(((index, line)) => pad(left: if index > 0 { 1.5em } else { 0em }, render-line(line)))
    body = stack(spacing: 0.8em, ..rows.map(row => align(left, row)))
  }
  let width = measure(body).width
  let factor = calc.min(1, text-width / calc.max(width, 1pt))
  block(width: 100%, above: 1em, below: 1em, align(center, scale(factor * 100%, box(width: width, body), reflow: true)))
}

#let render-card(it) = {
  set text(small-size)
  set par(leading: 0.4em)
  let cells = it.fields.map(((name, parts)) => (align(right, text(7.5pt, grey, name)), render-phrase(parts))).flatten()
  let body = block(width: 100%, breakable: false, above: 0.55em, below: 0.55em, inset: (top: 0.45em), stroke: (top: 0.3pt + rule-colour), {
    block(below: 0.5em, render-phrase(it.title))
    grid(columns: (1.85cm, 1fr), column-gutter: 0.7em, row-gutter: 0.42em, align: horizon, ..cells)
  })
  add-anchor(body, it.anchor)
}

#let render-table(it) = {
  set text(small-size)
  set par(leading: 0.4em)
  table(
    columns: it.weights.map(weight => if weight == 0 { auto } else { weight * 1fr }),
    inset: (x: 4pt, y: 3pt),
    stroke: (_, y) => (bottom: if y == 0 { 0.7pt + blue } else { 0.3pt + rule-colour }),
    table.header(..it.headers.map(header => text(blue, strong(header)))),
    ..it.cells.map(cell => table.cell(breakable: false, render-phrase(cell))),
  )
}

#let render-blocks(blocks) = for (index, it) in blocks.enumerate() {
  if it.kind == "heading" {
    add-anchor(heading(level: it.level, bookmarked: it.level < 3, render-phrase(it.text)), it.anchor)
  } else if it.kind == "paragraph" {
    let next-kinds = (1, 2).map(offset => blocks.at(index + offset, default: (kind: none)).kind)
    let is-introduction = next-kinds.first() in ("display", "figure") or next-kinds in (("paragraph", "display"), ("heading", "card"))
    let body = block(sticky: is-introduction, render-phrase(it.text))
    if it.small { text(small-size, body) } else { body }
  } else if it.kind == "display" {
    render-display(it.lines)
  } else if it.kind == "bullets" {
    text(small-size, block(for (depth, parts) in it.items {
      block(spacing: 0.6em, pad(left: depth * 1.1em, grid(columns: (0.9em, 1fr), text(grey)[•], render-phrase(parts))))
    }))
  } else if it.kind == "card" {
    render-card(it)
  } else if it.kind == "table" {
    render-table(it)
  } else {
    let drawing = image(bytes(it.svg), format: "svg")
    block(width: 100%, breakable: false, align(center)[#drawing #text(small-size, render-phrase(it.caption))])
  }
}

#text(15pt, blue, weight: "bold", report.title)
#if report.subtitle != "" { block(above: 0.7em, text(grey, report.subtitle)) }
#render-blocks(report.summary)
#pagebreak(weak: true)
#render-blocks(report.appendices)
