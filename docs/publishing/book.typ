// The look of the book. `book.py` appends the chapters.
#let blue = rgb("#0072B2")
#let horizontalrule = line(length: 100%, stroke: 0.4pt)
#let page-of(name) = context link(label(name), str(locate(label(name)).page()))
#let running-head = context {
  let chapters = query(heading.where(level: 1))
  let begun = chapters.filter(chapter => chapter.location().page() <= here().page())
  if begun.len() > 0 and begun.last().location().page() < here().page() {
    align(right, text(size: 9pt, style: "italic", begun.last().body))
  }
}

#let to-chapter(name, body) = context {
  let found = query(label("chapter-" + name))
  if found.len() > 0 { link(found.first().location(), body) } else { body }
}
#let printed(words) = pad(left: 6pt, { set par(justify: false); text(size: 9.1pt, raw(words)) })
#let picture(number, description, settings) = figure(
  layout(room => {
    let drawn = image(number + ".png", alt: description)
    image(number + ".png", alt: description, width: calc.min(room.width, measure(drawn).width * 0.6))
  }),
  numbering: none,
  caption: [*Figure #number.* #description #if settings != "" [
    _Live in the notebook; drawn here with #settings._
  ]],
)
#let see-answer(number) = block[
  #metadata(none)#label("question-" + number)
  _Answer #number is on page #page-of("answer-" + number)._
]
#let answer(number, chapter) = block(sticky: true, above: 2.2em)[
  #metadata(none)#label("answer-" + number)
  *Answer #number* #h(1fr) _#chapter, page #page-of("question-" + number)_
]

#set document(title: "mlkit: machine learning for biology", date: none)
#set page(paper: "a4", margin: (x: 24mm, y: 25mm), header: running-head)
#set text(font: ("Libertinus Serif", "DejaVu Sans"), size: 11pt, lang: "en", region: "gb")
#set par(justify: true)
#set table(inset: (x: 5pt, y: 3.5pt), stroke: (_, y) => (bottom: 0.3pt + luma(190)))
#show link: set text(fill: blue)
#show heading: set block(above: 1.6em, below: 0.9em)
#show heading: set par(justify: false)
#show heading.where(level: 1): it => pagebreak(weak: true) + block(below: 1.2em, text(22pt, it.body))
#show figure: set block(above: 1.4em, below: 1.4em)
#show figure.where(kind: table): set block(breakable: true)
#show figure.caption: it => align(left, text(size: 9.5pt, it.body))
#show table: it => { set text(size: 9pt); set par(justify: false); set align(left); it }

#show raw.where(block: true): it => block(
  width: 100%, inset: 6pt, fill: luma(245), { set par(justify: false); text(size: 7.3pt, it) },
)
#show quote: it => block(
  sticky: true, inset: (left: 9pt, y: 3pt), stroke: (left: 2pt + blue), it.body,
)
#show quote: set block(spacing: 1em)
#show outline.entry.where(level: 1): it => block(above: 1.2em, sticky: true, strong(it))

#align(horizon)[
  #text(44pt, weight: "bold")[mlkit]

  #text(20pt)[Machine learning for biology]

  #v(2em)
  This book is made from the course's notebooks. Where a notebook has a figure with controls, the book
  shows it at its starting values, and the answer to the question before it is at the back. Code
  that only draws is left out, and so are the exercises: both are in the notebooks.

  The text and code are under the MIT licence. The data keep their own licences.
]
#set page(numbering: "1")
#outline(depth: 2, indent: 1.2em)

