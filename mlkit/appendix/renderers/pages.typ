// The pages arrive as data, so nothing that a user typed is ever read as markup.
#let pages = json(bytes(sys.inputs.pages))
#set document(title: pages.title, date: none)
#set page(paper: "a4", margin: (x: 28mm, y: 25mm), numbering: "1")
#set text(font: ("Libertinus Serif", "DejaVu Sans"), size: 11pt, lang: "en", region: "gb")
#set text(hyphenate: false, ligatures: false)
#set par(justify: true)
#set heading(numbering: "1")
#show heading: set block(above: 1.6em, below: 0.9em)
// Nothing floats, so nothing leaves its section. A very long table may go on over the page.
#set figure(gap: 0.9em)
#show figure: set block(spacing: 1.7em)
#show figure.where(kind: table): set figure.caption(position: top)
// A caption of one line is centred, and a longer one is set as a paragraph.
#show figure.caption: it => block(sticky: it.kind == table, align(left, text(9.5pt, it.body)))
#show regex("\bp [<=] [\d.]+"): box
#show table: set text(size: 9.5pt)
#show table: set par(justify: false)
#show regex("\S{30,}"): it => it.text.clusters().map(letter => [#letter#box()]).join()

#block(below: 1em, par(justify: false, text(size: 19pt, weight: "bold", pages.title)))
#for item in pages.items {
  if "heading" in item {
    heading(item.heading)
  } else if "text" in item {
    // A line or two, such as the sentence that names a figure, stays with what follows.
    let words = par[#if item.lead != "" [#strong(item.lead) ]#item.text]
    block(sticky: item.text.len() < 180, width: 100%, words)
  } else if "references" in item {
    // They stay together, so that the last page has no stray line.
    block(breakable: false, above: 1.6em, {
      heading("References", numbering: none)
      for reference in item.references {
        par(hanging-indent: 1.5em, justify: false, spacing: 0.8em, text(size: 10pt, reference))
      }
    })
  } else if "picture" in item {
    figure(image(item.picture, width: item.width * 100%, alt: item.caption), caption: item.caption)
  } else {
    show figure: set block(breakable: item.rows.len() > 18)
    figure(caption: item.caption, table(
      columns: item.left.len(),
      align: item.left.map(is-left => if is-left { left } else { right }),
      stroke: none,
      inset: (x: 6pt, y: 3.5pt),
      table.hline(stroke: 0.8pt),
      table.header(..item.rows.first().map(strong)),
      table.hline(stroke: 0.4pt),
      ..item.rows.slice(1).flatten(),
      table.hline(stroke: 0.8pt),
    ))
  }
}
